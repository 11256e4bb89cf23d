local skynet = require "skynet"
local luanet = require "luanet"

local serial, name = 0, nil

local function save(text, as)
	local file <close> = assert(io.open((as or name) .. ".lua", "w"))
	file:write(text)
end

local function saved()
	local file <close> = assert(io.open(name .. ".lua"))
	return file:read "a"
end

-- Replaces each odd argument by the next one, and reloads.
local function edit(...)
	local text, changes = saved(), { ... }
	for i = 1, #changes, 2 do
		local count
		text, count = text:gsub(changes[i]:gsub("%p", "%%%0"), (changes[i + 1]:gsub("%%", "%%%%")))
		assert(count > 0, changes[i])
	end
	save(text)
	return luanet.reload(name)
end

local function module(text)
	save(text)
	return (require(name))
end

local function service(text)
	save('local skynet = require "skynet"\nlocal CMD = {}\n' .. text .. [[

	skynet.start(function()
		skynet.dispatch("lua", function(_, _, command, ...) skynet.retpack(CMD[command](...)) end)
	end)]])
	local address = skynet.newservice(name)
	return function(...) return skynet.call(address, "lua", ...) end
end

before_each(function()
	serial = serial + 1
	name = "edited" .. serial
end)

after_each(function() os.remove(name .. ".lua") end)

describe("edited functions", function()
	it("take the new code through aliases, callbacks, keys and live objects", function()
		local M = module [[
			local M = {}
			M.__index = M
			function M.plain() return "old" end
			function M:method() return "old" end
			function M.counter()
				local count = 0
				return function() count = count + 1 return "old", count end
			end
			return M]]
		local alias, object, first, second, fired = M.plain, setmetatable({}, M), M.counter(), M.counter(), nil
		local keyed = { [alias] = true }
		first()
		skynet.timeout(100000, M.plain)
		assert.are.equal(1, edit('"old"', '"new"'))
		luanet.after(1, function() fired = alias() end)
		skynet.sleep(2)
		assert.are.same({ "new", "new", "new", true }, { alias(), object:method(), fired, keyed[M.plain] })
		assert.are.same({ "new", 2 }, { first() })
		assert.are.same({ "new", 1 }, { second() })
	end)

	it("appear, and leave their table", function()
		local M = module 'local M = { inline = function() end }\nfunction M.gone() end\nfunction gone_too() end\nreturn M'
		assert(edit("function M.gone() end", "function M.come() return 1 end", "inline = function() end", "", "gone_too", "come_too"))
		assert.are.same({ come = M.come }, M)
		assert.are.equal(1, M.come())
		assert.is_nil(rawget(_G, "gone_too"))
		assert.is_function(rawget(_G, "come_too"))
	end)

	it("may be reordered, and move between a literal and a statement", function()
		local M = module [[
			local M = { a = function() return "a" end }
			function M.b() return "b" end
			function M.c() return "c" end
			return M]]
		local a, b = M.a, M.b
		save [[
			local M = { b = function() return "b2" end }
			M.c = function() return "c2" end
			function M.a() return "a2" end
			return M]]
		assert(luanet.reload(name))
		assert.are.same({ "a2", "b2", "c2", "a2", "b2" }, { M.a(), M.b(), M.c(), a(), b() })
	end)

	it("may use any top-level local, even one that nothing had captured", function()
		local call = service [[
			local unused = { os.clock and 41 }
			do local hidden = 1 function CMD.get() return 0 end end]]
		assert(edit("return 0", "return unused[1] + hidden"))
		assert.are.equal(42, call "get")
	end)

	it("include the inline functions of dispatch and register_protocol", function()
		save [[
			local skynet = require "skynet"
			skynet.register_protocol { name = "text", id = 0, unpack = function() return "old" end }
			skynet.start(function()
				local seen, other = 0, "other"
				skynet.dispatch("text", function(_, _, word) seen = seen + 1 skynet.retpack(word, other) end)
				skynet.dispatch("lua", function() skynet.retpack("old", seen) end)
			end)]]
		local address = skynet.newservice(name)
		skynet.register_protocol { name = "text", id = 0, pack = skynet.pack, unpack = skynet.unpack }
		skynet.call(address, "text")
		assert(edit('"old", seen', '"new", seen, other', 'return "old"', 'return "new"'))
		assert.are.same({ "new", 1, "other" }, { skynet.call(address, "lua") })
		assert.are.equal("new", (skynet.call(address, "text")))
	end)

	it("are told apart when a like one is added before them", function()
		local M = module [[
			local M = {}
			table.insert(M, function() return "first", 1 end)
			table.insert(M, function() return "second", 1 end)
			return M]]
		assert(edit("local M = {}", 'local M = {}\ntable.insert(M, function() return "zero" end)', ", 1", ", 2"))
		assert.are.same({ "first", 2 }, { M[1]() })
		assert.are.same({ "second", 2 }, { M[2]() })
		assert.are.equal(2, #M)
	end)

	it("are found under computed keys, and behind __newindex", function()
		local M = module [[
			local ID, methods = { a = 1, b = 2 }, {}
			local M = setmetatable({}, { __index = methods, __newindex = methods })
			M[ID.a] = function() return "old" end
			M.methods = methods
			return M]]
		assert(edit('"old" end', '"new" end\nM[ID.b] = function() return "added" end'))
		assert.are.same({ "new", "added" }, { M[1](), M.methods[2]() })
	end)

	it("keep the old code where the new needs a local that they never had", function()
		local M = module 'return { make = function(a, b) return function() return a end end }'
		local made = M.make(1, 2)
		assert(edit("return a", "return a + b"))
		assert.are.same({ 1, 3 }, { made(), M.make(1, 2)() })
	end)

	it("let a suspended task finish with the old code, through two reloads", function()
		local M = module [[
			local skynet = require "skynet"
			local function inner() return "inner 1" end
			return { run = function() skynet.wait("go") return "outer 1", inner() end }]]
		local got
		skynet.fork(function() got = { M.run() } end)
		skynet.yield()
		assert(edit(" 1", " 2", "skynet.wait", "local pad = { 1, 2 } skynet.wait"))
		assert(edit(' 2"', ' 3"'))
		skynet.wakeup "go"
		skynet.yield()
		assert.are.same({ "outer 1", "inner 3" }, got)
	end)
end)

describe("values", function()
	it("change only where the program has not", function()
		local M = module [[
			local rate, gold, when = 1, 10, -#"abc"
			local LIMIT <const> = 5
			level = 1
			local M = { deep = { a = 1, b = 1, gone = 1 }, swapped = { a = 1 } }
			M.late = 1
			function M.get() return rate, gold, when, LIMIT, level end
			function M.earn() gold = gold + 1 end
			return M]]
		local deep = M.deep
		M.earn()
		M.deep.b, M.swapped, M.taken = 7, { a = 1 }, "program's"
		assert(edit("1, 10, -#\"abc\"", "2, 20, -#\"abcd\"", "= 5", "= 6", ", gone = 1", ", new = 3", "= 1", "= 2",
			"M.late", "M.taken = 0 M.late"))
		assert.are.same({ 2, 11, -4, 6, 2 }, { M.get() })
		assert.are.same({ { a = 2, b = 7, new = 3 }, { a = 1 }, 2, "program's" }, { M.deep, M.swapped, M.late, M.taken })
		assert.are.equal(deep, M.deep)
	end)

	it("change in a file that only returns a table, again and again", function()
		local items = module 'return { sword = { price = 1 }, "a", "b" }'
		local sword = items.sword
		for price = 2, 4 do
			collectgarbage()
			assert(edit("price = " .. price - 1, "price = " .. price))
			assert.are.equal(price, sword.price)
		end
		assert(edit('"a", "b"', '"z", "a", "b"'))
		assert.are.same({ "z", "a", "b", sword = { price = 4 } }, items)
		assert(edit(', "b"', ""))
		assert.are.same({ "z", "a", sword = { price = 4 } }, items)
	end)

	it("keep the identity of list items that move, and a list that the program has changed", function()
		local M = module 'return { levels = { { id = 1 }, { id = 2 } }, queue = { 1, 2 } }'
		local first = M.levels[1]
		table.insert(M.queue, 3)
		assert(edit("{ { id = 1 }", "{ { id = 0 }, { id = 1 }", "{ 1, 2 }", "{ 0, 1, 2 }"))
		assert.are.same({ levels = { { id = 0 }, { id = 1 }, { id = 2 } }, queue = { 1, 2, 3 } }, M)
		assert.are.equal(first, M.levels[2])
	end)

	it("keep a table that gains a metatable", function()
		local call = service 'local cache = {}\nfunction CMD.put() cache.a = 1 end\nfunction CMD.get() return cache.a, cache.b end'
		call "put"
		assert(edit("cache = {}", "cache = setmetatable({}, { __index = { b = 2 } })"))
		assert.are.same({ 1, 2 }, { call "get" })
	end)

	it("survive a rename, but do not pass to an unrelated variable", function()
		local call = service [[
			local count = 0
			local spent = 0
			function CMD.add() count = count + 1 return count end
			function CMD.other() spent = spent + 5 return spent end]]
		call "add"
		call "other"
		assert(edit("count", "hits", "local spent", "local fresh", "spent = spent + 5 return spent", "return fresh"))
		assert.are.same({ 2, 0 }, { call "add", (call "other") })
	end)

	it("survive a move out of the start function", function()
		save [[
			local skynet = require "skynet"
			skynet.start(function()
				local seen = 7
				skynet.dispatch("lua", function() skynet.retpack(seen) end)
			end)]]
		local address = skynet.newservice(name)
		assert(edit("local seen = 7", "seen = 7", "skynet.start", "local seen\nskynet.start"))
		assert.are.equal(7, skynet.call(address, "lua"))
	end)

	it("may come from a new require, a call that waits, or the service's arguments", function()
		save('local skynet = require "skynet" skynet.sleep(1) return { answer = 42 }', name .. "_helper")
		finally(function() os.remove(name .. "_helper.lua") end)
		save [[
			local skynet = require "skynet"
			local function get() return "old" end
			skynet.start(function() skynet.dispatch("lua", function() skynet.retpack(get()) end) end)]]
		local address, meanwhile = skynet.newservice(name, "arg"), nil
		skynet.dispatch("lua", function()
			meanwhile = skynet.call(address, "lua")
			skynet.retpack(1, 2)
		end)
		local declarations = ('local helper, word = require "%s_helper", ...\nlocal a, b = skynet.call(%d, "lua")\n'):format(name, skynet.self())
		assert(edit("local function get", declarations .. "local function get", '"old"', "helper.answer, word, a + b"))
		assert.are.same({ 42, "arg", 3 }, { skynet.call(address, "lua") })
		assert.are.equal("old", meanwhile)
	end)
end)

describe("statements", function()
	it("do not run again, and a migration runs once for each edit", function()
		local call = service 'local log = {}\ntable.insert(log, "top")\nfunction CMD.log() return log end'
		assert(edit("function CMD.log",
			'table.insert(log, "new")\nrequire("luanet").on_reload(function() log[#log + 1] = "m1" end)\nfunction CMD.log'))
		assert(edit("return log", "return log, 1"))
		assert(edit("m1", "m2"))
		assert.are.same({ "top", "m1", "m2" }, (call "log"))
	end)

	it("leave alone what the file had overwritten", function()
		local path = package.path
		module 'package.path = package.path .. ";x/?.lua"\nreturn {}'
		assert(edit('package.path = package.path .. ";x/?.lua"', ""))
		assert.are.equal(path .. ";x/?.lua", package.path)
	end)
end)

describe("a bad edit", function()
	it("changes no service if its values raise in one", function()
		local first = service 'local divisor = 1\nfunction CMD.set(n) divisor = n end\nfunction CMD.get() return "old" end'
		local second = skynet.newservice(name)
		skynet.call(second, "lua", "set", nil)
		local took, reason = edit("function CMD.set", "local half = 1 / divisor\nfunction CMD.new() end\nfunction CMD.set", "old", "new")
		assert.is_nil(took)
		assert.matches(name .. ".lua:4: attempt to perform arithmetic", reason)
		assert.are.same({ "old", "old" }, { first "get", skynet.call(skynet.newservice(name), "lua", "get") })
		assert.has_error(function() first "new" end)
	end)

	it("is refused even where the program has changed the variable", function()
		local call = service 'local gold = 1\nfunction CMD.earn() gold = 2 end'
		call "earn"
		assert.matches(name .. ".lua:3:", select(2, edit("gold = 1", "gold = missing()")))
	end)

	it("is refused if the file is half saved, so that no state is lost", function()
		local call = service 'local gold = 1\nfunction CMD.earn() gold = gold + 1 return gold end'
		local whole = saved()
		call "earn"
		for _, part in ipairs { "", whole:match "^.-CMD = {}" } do
			save(part)
			assert.matches("half saved", select(2, luanet.reload(name)))
		end
		save(whole)
		assert.are.same({ 1, 3 }, { luanet.reload(name), call "earn" })
	end)

	it("names a file that does not exist, or is built in", function()
		assert.matches('no service or module named "nowhere"', select(2, luanet.reload "nowhere"))
		assert.matches("built in", select(2, luanet.reload "skynet.queue"))
	end)
end)

it("a dry run changes nothing and calls nothing", function()
	local M = module 'local M = { a = 1 }\nfunction M.f() M.called = true return 1 end\nreturn M'
	save 'local M = { a = 2 }\nfunction M.f() M.called = true return 2 end\nM.b = M.f()\nreturn M'
	assert.are.equal(1, luanet.reload(name, { dry_run = true }))
	assert.are.same({ a = 1, f = M.f }, M)
	assert.are.equal(1, M.f())
	assert(luanet.reload(name))
	assert.are.same({ 2, 2 }, { M.a, M.b })
end)
