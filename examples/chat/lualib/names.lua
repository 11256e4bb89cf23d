-- Names that everyone can see and tell apart.
local names = {}

-- The letters that a name may have, by code point. Listing what is allowed keeps out all that is invisible.
local LETTERS = {
	latin = { { 0x41, 0x5A }, { 0x61, 0x7A }, { 0xC0, 0x17E }, { 0x1A0, 0x1B0 }, { 0x218, 0x21B }, { 0x1EA0, 0x1EF9 } },
	greek = { { 0x386, 0x3CE } },
	cyrillic = { { 0x400, 0x45F }, { 0x490, 0x491 } },
	hebrew = { { 0x5D0, 0x5EA } },
	arabic = { { 0x621, 0x63A }, { 0x641, 0x64A }, { 0x679, 0x6D2 } },
	devanagari = { { 0x901, 0x94D } },
	thai = { { 0xE01, 0xE4C } },
	east_asian = { { 0x3041, 0x3096 }, { 0x30A1, 0x30FC }, { 0x4E00, 0x9FFF }, { 0xAC00, 0xD7A3 } },
}

-- What passes for each Latin letter: digits, Greek, Cyrillic and a few others.
local LOOK_ALIKES = {
	a = "ΑαАа", b = "ΒВ", c = "Сс", e = "ΕЕе", h = "ΗН", j = "Јј", k = "ΚκКк", l = "1|iıΙιІіוןا", m = "ΜМ",
	n = "Ν", o = "0ΟοОоסه", p = "ΡρРр", s = "Ѕѕ", t = "ΤТ", v = "ν", x = "ΧχХх", y = "ΥУу", z = "Ζ",
}

---@param code integer
---@return string?
local function alphabet_of(code)
	for alphabet, ranges in pairs(LETTERS) do
		for _, range in ipairs(ranges) do
			if code >= range[1] and code <= range[2] then return alphabet end
		end
	end
end

---@param name any
---@return string? # what is wrong with it
function names.refusal(name)
	local length = type(name) == "string" and name:find "%S" and utf8.len(name)
	if not length or length > 20 then return "A name has 1 to 20 characters." end
	local first
	for _, code in utf8.codes((name:gsub("[ %d%p]", ""))) do
		local alphabet = alphabet_of(code)
		if not alphabet then return ("A name cannot have the character U+%04X."):format(code) end
		first = first or alphabet
		if alphabet ~= first then return "A name keeps to one alphabet." end
	end
end

---@param name string
---@return string # the same for names that look the same, such as "Bill" and "bi11"
function names.shape(name)
	return (name:lower():gsub(" ", ""):gsub("rn", "m"):gsub(utf8.charpattern, function(character)
		for letter, others in pairs(LOOK_ALIKES) do
			if others:find(character, 1, true) then return letter end
		end
	end))
end

return names
