-- Prints the results of seeded random library calls, to be compared with Lua 5.4's.
local seed, rounds = ...
math.randomseed(tonumber(seed))
local random = math.random

local function pick(choices) return choices[random(#choices)] end

local function text(pieces, most)
	local parts = {}
	for i = 1, random(0, most) do parts[i] = pick(pieces) end
	return table.concat(parts)
end

-- The wording of errors varies between releases.
local function show(value)
	return (("%q"):format(value):gsub("\n", "n"))
end

local function report(name, arguments, ok, ...)
	local words, results = { name }, ok and table.pack(...) or { "error", n = 1 }
	for i = 1, arguments.n do words[#words + 1] = show(arguments[i]) end
	words[#words + 1] = "->"
	for i = 1, results.n do words[#words + 1] = show(results[i]) end
	print(table.concat(words, " "))
	return ok, ...
end

local function try(name, f, ...) return report(name, table.pack(...), pcall(f, ...)) end

local integers = { 0, 1, -1, 7, 127, 128, -128, 255, 65536, -70000, 1 << 31, 1 << 53, math.maxinteger, math.mininteger }
local floats = { 0.5, -0.5, 2.5, 1e-5, 123456.789, 1e21, 1e100, 9.9999995, 1 / 3, 0.000123, 100000, math.huge, -math.huge }

local function position() return random(10) == 1 and pick(integers) or random(-8, 8) end

local function all_matches(...)
	local found = {}
	for a, b in string.gmatch(...) do found[#found + 1] = a .. "," .. tostring(b) end
	return table.concat(found, ";")
end

local subject_pieces = { "a", "a", "b", "ab", "1", " ", "(", ")", "]", "-", "^", "A", "\0", "\200" }
local pattern_pieces = {
	"a", "b", ".", ".", "*", "*", "+", "-", "?", "(", ")", "()", "(.)", "(a*)", "(%w+)", "(.-)", "^", "$", "%", "[", "]",
	"%a", "%d", "%S", "%p", "%u", "%1", "%2", "%b()", "%baa", "%f[%w]", "%f[%z]", "[^a]", "[a-c]", "[]]", "[%a-]", "%(",
}

local function patterns()
	local subject, pattern = text(subject_pieces, 8), text(pattern_pieces, 5)
	try("find", string.find, subject, pattern, position())
	try("match", string.match, subject, pattern)
	try("gmatch", all_matches, subject, pattern, position())
	try("gsub", string.gsub, subject, pattern, text({ "x", "x", "%0", "%1", "%2", "%%", "%" }, 2), random(0, 9))
end

local function slices()
	local subject = text(subject_pieces, 6)
	try("sub", string.sub, subject, position(), position())
	try("byte", string.byte, subject, position(), position())
	try("rep", string.rep, subject, random(-1, 5), text(subject_pieces, 1))
	try("tonumber", tonumber, text({ "1", "0", "z", "F", "-", " ", "0x", "e", ".", "p" }, 4), pick { 2, 16, 36, false } or nil)
end

local function formats()
	local modifiers = text({ "-", "+", " ", "#", "0" }, 2) .. pick { "", "1", "8", "24" } .. pick { "", "", ".", ".1", ".3", ".17" }
	try("format", string.format, "%" .. modifiers .. pick { "d", "i", "u", "o", "x", "X", "c", "s" }, pick(integers))
	try("format", string.format, "%" .. modifiers .. pick { "e", "E", "f", "g", "G" }, pick(floats))
	try("format", string.format, pick { "%a", "%A", "%+030a", "%.13a" }, pick(floats))
end

local options = { "<", ">", "!", "!4", "b", "B", "h", "i3", "I3", "i", "j", "J", "i9", "I16", "s1", "s", "z", "c3", "x", "X", "d", "f" }

local function packing()
	local format, values = text(options, 4), {}
	for i = 1, 4 do values[i] = random(3) == 1 and pick(integers) or random(0, 100) end
	local ok, packed = try("pack", string.pack, format, table.unpack(values))
	try("packsize", string.packsize, format)
	try("unpack", string.unpack, format, ok and packed or "")
	try("unpack", string.unpack, format, text({ "\0", "\0\0\0", "\1", "\255\255", "\128" }, 16), position())
end

local function unicode()
	local subject = text({ "a", "é", "€", "😀", "\x80", "\xC0\x80", "\xED\xA0\x80", "\u{7FFFFFFF}", "\xE2\x82" }, 4)
	local lax = random(2) == 1
	try("len", utf8.len, subject, position(), position(), lax)
	try("codepoint", utf8.codepoint, subject, position(), position(), lax)
	try("offset", utf8.offset, subject, random(-3, 3), position())
	try("char", utf8.char, random(0, 1 << random(31)))
end

local function dates()
	local moment = random(0, 2100000000)
	try("date", os.date, "%a %A %b %B %c %C %d %D %e %F %g %G %h %H %I %j %m %M %p %r %R %S %u %U %V %w %W %x %X %y %z %Z", moment)
	try("time", function(year, month, day, hour)
		local date = { year = year, month = month, day = day, hour = hour, min = -30 }
		return os.time(date), date.month, date.day, date.hour, date.yday, date.wday, date.isdst
	end, random(1990, 2036), random(-3, 15), random(-5, 40), random(5, 22))
end

-- Ties show the order of equal items.
local function lists()
	local ranks, ids = {}, {}
	for id = 1, random(0, 100) do ranks[id], ids[id] = random(5), id end
	table.sort(ids, function(a, b) return ranks[a] < ranks[b] end)
	try("insert", function(at) table.insert(ids, at, 0) end, random(0, #ids + 2))
	try("remove", function(at) return table.remove(ids, at) end, random(0, #ids + 2))
	local first = random(#ids + 1)
	table.move(ids, first, random(first - 1, #ids), random(#ids + 1))
	print(table.concat(ids, " "))
end

for _ = 1, tonumber(rounds) do
	for _ = 1, 4 do patterns() end
	slices()
	formats()
	packing()
	unicode()
	dates()
	lists()
end
