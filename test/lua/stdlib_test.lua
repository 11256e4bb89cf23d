-- What the conformance cases and the comparison with Lua 5.4 do not reach.
local expect = require "expect"
local same, fails = expect.same, expect.fails

do -- limits
	local big = ("x"):rep(1 << 20)
	fails("resulting string too large", string.rep, big, 1025)
	fails("resulting string too large", string.rep, "", math.maxinteger, "x")
	fails("resulting string too large", string.pack, "c2000000000", "")
	local copies = {}
	for i = 1, 1025 do copies[i] = big end
	fails("resulting string too large", table.concat, copies)
	same("", (""):rep(math.maxinteger))
	fails("too many results to unpack", table.unpack, {}, 1, 1e7)
	fails("too many results to unpack", table.unpack, {}, math.mininteger, math.maxinteger)
	fails("string slice too long", string.byte, big, 1, -1)
	fails("string slice too long", utf8.codepoint, big, 1, -1)
	fails("pattern too complex", string.match, big, (".?"):rep(5000))
	fails("pattern too complex", string.match, "", big .. "x")
	fails("too many captures", string.match, "", ("()"):rep(33))
	local function nest() return ("x"):gsub(".", nest) end
	fails("stack overflow", nest)
	fails("invalid order function", table.sort, { 1, 2, 3, 4, 5 }, function() return true end)
end

do -- older and newer names
	local _ENV = setmetatable({}, { __index = _G })
	same("1 2", _ENV.unpack { 1, 2 })
	same("3", _ENV.loadstring "return 1 + 2" ())
	local m, t = _ENV.math, _ENV.table
	same("8.0 3.0 48.0 0.75 6", m.pow(2, 3), m.log10(1000), m.ldexp(0.75, 6), m.frexp(48))
	same("2 7.5 0", t.getn { 1, 2 }, t.maxn { 1, [7.5] = 1, x = 1 }, #t.create(100, 4))
	fails("out of range", t.create, -1)
end

do -- callbacks may yield
	local resumed = coroutine.wrap(function()
		local list = { 2, 1 }
		table.sort(list, function(a, b) return coroutine.yield(a < b) end)
		local pieces = { "return ", "7" }
		local chunk = load(function() return coroutine.yield(table.remove(pieces, 1)) end)
		return "done", list[1], chunk(), (("ab"):gsub(".", function(c) return coroutine.yield(c:upper()) end))
	end)
	local results = { resumed() }
	while results[1] ~= "done" do results = { resumed(results[1]) } end
	same("done 1 7 AB", table.unpack(results))
end

do -- lists on both sides of the size where their storage changes
	for length = 60, 68 do
		for _, list in ipairs { {}, setmetatable({}, {}) } do
			for i = 1, length do table.insert(list, 1, i) end
			same(("%d %d 1"):format(length, length), #list, list[1], list[length])
			table.sort(list)
			for i = 1, length do assert(table.remove(list, 1) == i) end
			same("nil", next(list))
		end
	end
end

do -- a simple order still meets metamethods and errors
	local inherited = setmetatable({}, { __index = { rank = 1 } })
	local list = { { rank = 3 }, inherited, { rank = 2 } }
	table.sort(list, function(a, b) return a.rank > b.rank end)
	same("3 2 1", list[1].rank, list[2].rank, list[3].rank)
	fails("attempt to compare", table.sort, { { rank = 1 }, {} }, function(a, b) return a.rank < b.rank end)
end

do -- arithmetic on strings
	local function add(a, b) return a + b end
	same("26.0", add("0x10", " 1e1 "))
	fails("attempt to add a 'string' with a 'number'", add, "ten", 1)
	fails("attempt to add a 'nil' with a 'string'", add, nil, "1")
end

do -- dumps
	local dump = string.dump(function(a) return a * 2 end)
	same("42", load(dump, "dump", "b")(21))
	same("nil attempt to load a binary chunk (mode is 't')", load(dump, "dump", "t"))
	local path = os.tmpname()
	assert(io.open(path, "wb")):write("#!shebang\n", dump):close()
	same("42", loadfile(path)(21))
	same("nil attempt to load a binary chunk (mode is 't')", loadfile(path, "t"))
	os.remove(path)
	fails("unable to dump given function", string.dump, print)
end

do -- files
	local path = os.tmpname()
	local function content()
		local file <close> = assert(io.open(path))
		return file:read "a"
	end
	coroutine.wrap(function() assert(io.open(path, "w")):write "forgotten" end)()
	collectgarbage()
	same("forgotten", content())

	local file = assert(io.open(path, "r+"))
	same("for", file:read(3))
	file:write "G"
	same("otten 9", file:read "a", file:seek())
	file:setvbuf "line"
	file:write "!"
	same("forGotten", content())
	file:write "\n"
	same("forGotten!\n", content())
	file:close()

	local long = ("y"):rep(10000)
	assert(io.open(path, "w")):write(long, "\n", long):close()
	for line in io.lines(path) do assert(line == long) end
	assert(io.lines(path, math.maxinteger)() == long .. "\n" .. long)
	os.remove(path)
	same(("nil %s: No such file or directory 2"):format(path), os.remove(path))
	same("nil Is a directory 21", io.open "." :read(1))
	same("nil cannot close standard file", io.stdout:close())
end

do -- commands
	same("true", os.execute())
	same("nil exit 3", os.execute "exit 3")
	same("nil signal 9", os.execute "kill -9 $$")
	local reader = assert(io.popen "echo one; echo two")
	same("one two nil", reader:read("l", "l", "l"))
	same("true exit 0", reader:close())
	same("nil exit 7", assert(io.popen("read code; exit $code", "w")):write(7, "\n"):close())
end

do -- hooks
	local stripped, reported = load(string.dump(function() return 1 end, true)), {}
	local unlined = coroutine.create(stripped)
	debug.sethook(unlined, function(...) reported = table.pack(...) end, "l")
	coroutine.resume(unlined)
	same("line nil", table.unpack(reported, 1, 2))
	local events = {}
	local traced = coroutine.create(load("local n = 0\nfor i = 1, 2 do\nn = math.abs(i)\nend\nreturn n"))
	debug.sethook(traced, function(event, line)
		events[#events + 1] = line or event .. ":" .. debug.getinfo(2, "S").what
	end, "crl")
	same("true 2", coroutine.resume(traced))
	same("call:main 1 2 3 call:C return:C 2 3 call:C return:C 2 5 return:main", table.unpack(events))

	local endless = coroutine.create(function() repeat until false end)
	debug.sethook(endless, function() error("out of time", 0) end, "", 1000)
	same(" 1000", select(2, debug.gethook(endless)))
	same("nil", debug.gethook())
	same("false out of time", coroutine.resume(endless))
end

do -- locals
	local function inspect(first, ...)
		same("(vararg) extra", debug.getlocal(1, -1))
		same("first", debug.setlocal(1, 1, "changed"))
		return first, ...
	end
	same("changed extra", inspect("given", "extra"))
	same("first nil", debug.getlocal(inspect, 1), debug.getlocal(inspect, 2))
	fails("level out of range", debug.getlocal, 100, 1)
end

do -- temporary and default files
	local scratch = io.tmpfile()
	same("true 0 abc", scratch:write "abc":flush(), scratch:seek "set", scratch:read "a")
	same("true file (closed)", scratch:close(), scratch)
	local path = os.tmpname()
	io.output(path)
	same("true true true", io.write "1 2" == io.output(), io.flush(), io.close())
	io.output(io.stdout)
	io.input(path)
	same("1 2", io.read("n", "n"))
	io.input():close()
	fails("default input file is closed", io.read)
	io.input(io.stdin)
	os.remove(path)
	fails("cannot open file '" .. path .. "' (No such file or directory)", io.input, path)
	fails("cannot open file '" .. path .. "' (No such file or directory)", io.lines, path)
	same("nil cannot close standard file", io.close(io.stdout))
end

do -- the locale, the registry and active lines
	same("C C nil", os.setlocale(), os.setlocale "C", os.setlocale "absent")
	assert(debug.getregistry()._LOADED == package.loaded)
	local active = debug.getinfo(load "local a = 1\n\nreturn a", "L").activelines
	same("true nil true", active[1], active[2], active[3])
end
