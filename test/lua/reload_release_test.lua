local skynet = require "skynet"
local luanet = require "luanet"
local sharedata = require "skynet.sharedata"
local sharetable = require "skynet.sharetable"
local builder = require "skynet.datasheet.builder"
local datasheet = require "skynet.datasheet"

-- A "$" in a name or a text stands for a word that is another in each test.
local serial, written = 0, {}

local function named(text) return (text:gsub("%$", "release" .. serial)) end

local function save(name, text)
	local file <close> = assert(io.open(named(name) .. ".lua", "w"))
	written[named(name)] = named(text)
	file:write(named(text))
end

local function edit(name, ...)
	local text, changes = written[named(name)], { ... }
	for i = 1, #changes, 2 do
		local from, to = assert(text:find(changes[i], 1, true))
		text = text:sub(1, from - 1) .. changes[i + 1] .. text:sub(to + 1)
	end
	save(name, text)
end

local function reload(...)
	edit("$", ...)
	return luanet.reload()
end

local function module(text)
	save("$", text)
	return (require(named "$"))
end

local function launch()
	local address = skynet.newservice(named "$")
	return function(...) return skynet.call(address, "lua", ...) end, address
end

local function service(text)
	save("$", 'local skynet, luanet = require "skynet", require "luanet"\nlocal CMD = {}\n' .. text .. [[

	-- MORE
	skynet.start(function()
		skynet.dispatch("lua", function(_, _, command, ...) skynet.retpack(CMD[command](...)) end)
	end)]])
	return launch()
end

before_each(function() serial, written = serial + 1, {} end)

after_each(function()
	for name in pairs(written) do os.remove(name .. ".lua") end
end)

describe("rows", function()
	it("that nothing names get new tables", function()
		local list = module "return { { 1, 2 }, { 3, 4 }, { 5, 6 } }"
		local first, second, third = table.unpack(list)
		assert(reload("{ 1, 2 }, { 3, 4 }", "{ 3, 9 }"))
		assert.are.same({ { { 3, 9 }, { 5, 6 } }, { 1, 2 }, { 3, 4 } }, { list, first, second })
		assert.are.equal(third, list[2])
	end)

	it("that nothing names stay if the program has put something in them", function()
		local list = module "return { { 1, 2 }, { 3, 4 } }"
		list[1].sold = 7
		assert(reload("{ 1, 2 }", "{ 8, 9 }"))
		assert.are.same({ { 1, 2, sold = 7 }, { 3, 4 } }, list)
	end)

	it("do not follow a number that has passed to another", function()
		local M = module [[return {
			ids = { { id = 1, name = "bread" }, { id = 2, name = "rope" } },
			slots = { [1] = { id = 101 }, [2] = { id = 102 } } }]]
		local bread, first = M.ids[1], M.slots[1]
		assert(reload('"bread" }, { id = 2, name = ', "", "101 }, [2] = { id = ", ""))
		assert.are.same({ ids = { { id = 1, name = "rope" } }, slots = { { id = 102 } } }, M)
		assert.are.same({ "bread", 101 }, { bread.name, first.id })
	end)

	it("that are added need a restart if a loop has indexed the others", function()
		module "local list, by_id = { { id = 1 } }, {}\nfor _, row in ipairs(list) do by_id[row.id] = row end\nreturn by_id"
		edit("$", "1 }", "1 }, { id = 2 }")
		assert.matches("went over the old list", select(2, luanet.reload(nil, { strict = true })))
	end)

	it("take their edits in a list that the program has sorted, and bring their functions", function()
		local list = module "return { { id = 1, use = function() return 10 end }, { id = 2, n = 5, use = function() return 20 end } }"
		table.sort(list, function(a, b) return a.id > b.id end)
		assert(reload("10", "20", "5, use = function() return 20", "6, use = function() return 30"))
		assert.are.same({ 6, 30, 20 }, { list[1].n, list[1].use(), list[2].use() })
	end)
end)

describe("a pending closure", function()
	local HOUR = 360000
	local function timer(ticks, sum) return ("skynet.timeout(%d, function() gold = gold %s end)\n"):format(ticks, sum) end
	local QUEST = "local gold = 0\nfunction CMD.gold() return gold end\nfunction CMD.quest()\n" .. timer(HOUR, "+ 10") .. "end"
	for title, case in pairs {
		["takes its own edit below a new one"] = { 20, timer(1, "- 1") .. timer(HOUR, "+ 20") },
		["stays if a new one has its delay"] = { 10, timer(HOUR, "+ 1") .. timer(HOUR, "+ 20") },
		["stays if all about it is different"] = { 10, timer(1, "+ 1") },
	} do
		it(title, function()
			local call = service(QUEST)
			call "quest"
			assert(reload(timer(HOUR, "+ 10"), case[2]))
			skynet.sleep(HOUR + 1)
			assert.are.equal(case[1], call "gold")
		end)
	end

	it("keeps its own variable when another block declares the same name", function()
		local call = service "do local n = 0 function CMD.a() n = n + 1 return n end end"
		call "a"
		assert(reload("do local", "do local n = 0 function CMD.b() return n end end\ndo local"))
		assert.are.same({ 2, 0 }, { call "a", (call "b") })
	end)
end)

describe("what the program has built", function()
	it("stays, and what it has left alone takes the edit", function()
		local call = service [[
			local function Wallet(cap) return { coins = { gold = 0 }, cap = cap } end
			local function Counter(n) return function(by) n = n + by return n end end
			local used, unused, counter, cache = Wallet(1), Wallet(2), Counter(3), {}
			function CMD.play() used.coins.gold, cache.hit = 777, counter(1) end
			function CMD.show() return used.coins.gold, unused.cap, counter(0), cache.hit end]]
		call "play"
		assert(reload("Wallet(1), Wallet(2), Counter(3), {}", "Wallet(5), Wallet(6), Counter(7), Wallet(8)"))
		assert.are.same({ 777, 6, 4, 4 }, { call "show" })
	end)

	it("stays when it happens to reach the value of an edit that it did not take", function()
		local call = service "local gold = 1\nfunction CMD.earn() gold = gold + 1 return gold end"
		call "earn"
		assert(reload("gold = 1", "gold = 3"))
		call "earn"
		assert(reload("gold = 3", "gold = 9"))
		assert.are.equal(4, call "earn")
	end)

	it("is not overwritten by a new item", function()
		local M = module "return { hooks = {} }"
		M.hooks[1] = print
		assert(reload("hooks = {}", "hooks = { function() end }"))
		assert.are.same({ print }, M.hooks)
	end)
end)

it("a mixin's copies get what is added and lose what is removed, unless they have their own", function()
	local M = module "local M = {}\nfunction M.hit() return 1 end\nfunction M.old() end\nreturn M"
	local copy, own, other = { hit = M.hit, old = M.old }, { hit = M.hit, old = print, bonus = 9 }, { hit = M.hit }
	assert(reload("function M.old() end", "function M.bonus() return 5 end\nM.SPEED = 2"))
	assert.are.same({ M, { hit = M.hit, old = print, bonus = 9, SPEED = 2 }, { hit = M.hit } }, { copy, own, other })
end)

it("a copy that has overridden every method gets the added one too", function()
	save("$_base", "local Base = {}\nfunction Base.hit() return 1 end\nreturn Base")
	local Sub = module [[
		local function class(base) local copy = {} for key, value in pairs(base) do copy[key] = value end return copy end
		local Sub = class(require "$_base")
		function Sub.hit() return 2 end
		return Sub]]
	edit("$_base", "return Base", "function Base.bonus() return 5 end\nreturn Base")
	assert(reload("return 2", "return 2 + Sub.bonus()"))
	assert.are.equal(7, Sub.hit())
end)

describe("a wrapped literal", function()
	for title, wrapper in pairs {
		["behind a function"] = "return setmetatable({}, { __index = function(_, key) return data[key] end })",
		["wrapped all the way down"] = [[
			for key, value in pairs(data) do if type(value) == "table" then data[key] = wrap(value) end end
			return setmetatable({}, { __index = data })]],
		["that was copied"] = [[
			local copy = {}
			for key, value in pairs(data) do copy[key] = type(value) == "table" and wrap(value) or value end
			return setmetatable({}, { __index = copy })]],
	} do
		it("takes its edits " .. title, function()
			local M = module("local function wrap(data) " .. wrapper .. " end\nreturn wrap { tax = 1, { id = 7, n = 1 }, { id = 8, n = 2 } }")
			local second = M[2]
			assert(reload("tax = 1, { id = 7, n = 1 },", "tax = 3,", "n = 2", "n = 4"))
			collectgarbage()
			assert(reload("n = 4", "n = 5"))
			assert.are.same({ 3, 8, 5, true }, { M.tax, M[1].id, second.n, M[2] == nil })
		end)
	end

	it("is not mistaken for the class of the object that was made from it", function()
		local M = module [[
			local Class = { get = function(self) return self.limit end }
			local function new(options) return setmetatable({ limit = options.size or 1 }, { __index = Class }) end
			return { Class = Class, object = new {} }]]
		assert(reload("new {}", "new { size = 3 }"))
		assert.are.same({ 3, true }, { M.object:get(), M.Class.size == nil })
	end)

	it("needs a restart if the call only read it", function()
		local M = module "local function total(t) return { sum = t[1] + t[2] } end\nreturn total { 1, 2 }"
		edit("$", "1, 2", "1, 3")
		assert.matches("does not show that table", select(2, luanet.reload(nil, { strict = true })))
		assert.are.same({ sum = 3 }, M)
	end)
end)

describe("a release", function()
	it("takes modules first, and all of its files or none", function()
		save("$_util", "local M = {}\nreturn M")
		local call = service [[
			local util = require "$_util"
			local function price() return 1 end
			function CMD.price() return price(), util.price ~= nil end]]
		edit("$_util", "return M", "function M.price() return 2 end\nreturn M")
		assert.is_nil((reload("local function price() return 1 end", "local price = util.missing.price")))
		assert.are.same({ 1, false }, { call "price" })
		assert.are.equal(1, reload(".missing", ""))
		assert.are.same({ 2, true }, { call "price" })
		assert.are.equal(0, luanet.reload())
	end)

	it("may mend a new module that raised", function()
		local call = service "function CMD.get() return 1 end"
		save("$_new", "local a = error 'not yet'\nlocal b = 1\nreturn { n = b }")
		edit("$", "function CMD.get() return 1", 'local new = require "$_new"\nfunction CMD.get() return new.n')
		assert.matches("not yet", select(2, luanet.reload()))
		save("$_new", "local b = 2\nlocal c = b + 1\nreturn { n = c }")
		assert(luanet.reload())
		assert.are.equal(3, call "get")
	end)

	it("of a service with its modules leaves other files alone", function()
		save("$_mine", "return { n = 1 }")
		save("$_other", "return { n = 1 }")
		local call, other = service 'local mine = require "$_mine"\nfunction CMD.get() return mine.n end', require(named "$_other")
		edit("$_mine", "1", "2")
		edit("$_other", "1", "2")
		assert(luanet.reload(named "$", { modules = true }))
		assert.are.same({ 2, 1 }, { call "get", other.n })
	end)
end)

describe("shared data", function()
	local ITEMS = "local items = { price = 10 }\nassert(items.price > 0, 'bad price')\nreturn items"

	it("is part of the release, and its checks may refuse that", function()
		save("$_items", ITEMS)
		save("$_index", 'return { cheap = require("$_items").price < ... }')
		local path = named "$_items.lua"
		sharedata.new(named "$", "@" .. path)
		sharedata.new(named "$_index", named "@$_index.lua", 15)
		sharetable.loadfile(path)
		builder.new(named "$", (require(named "$_items")))
		builder.new(named "$_compiled", builder.compile(dofile(path)))
		local M, table_held = module "return { n = 1 }", { sharetable.query(path) }
		local function prices()
			return { M.n, sharedata.query(named "$_index").cheap, sharedata.query(named "$").price, table_held[1].price,
				datasheet.query(named "$").price, datasheet.query(named "$_compiled").price }
		end
		edit("$_items", "10", "-1")
		assert.matches("bad price", select(2, reload("1", "2")))
		assert.are.same({ 1, true, 10, 10, 10, 10 }, prices())
		edit("$_items", "-1", "20")
		assert(luanet.reload())
		assert.are.same({ 2, false, 20, 20, 20, 20 }, prices())
		edit("$_items", "20", "5")
		assert(luanet.reload(named "$_items"))
		assert.are.same({ 2, true, 5, 5, 5, 5 }, prices())
	end)

	it("stays if the program has added to the file's table, or has shared another since", function()
		local items = module(ITEMS)
		items.added = true
		builder.new(named "$", items)
		sharedata.new(named "$", named "@$.lua")
		sharedata.update(named "$", { price = 1 })
		edit("$", "10", "20")
		assert.matches("not just what its file returns", select(2, luanet.reload(nil, { strict = true })))
		assert(luanet.reload())
		assert.are.same({ 10, true, 1 }, { datasheet.query(named "$").price, datasheet.query(named "$").added, sharedata.query(named "$").price })
	end)
end)

describe("a migration", function()
	local GOLD = "local gold = 1\nfunction CMD.gold() return gold end"
	local SCALE = "luanet.on_reload(function() gold = gold * 100 end)"

	it("does not run again after a rollback, nor in a service that started after it", function()
		local call = service(GOLD)
		assert(reload("-- MORE", SCALE))
		assert.matches("service :%x+ .*on_reload raised: .*bad", select(2, reload(SCALE, "luanet.on_reload(function() error 'bad' end)")))
		local later = launch()
		assert(reload("luanet.on_reload(function() error 'bad' end)", SCALE))
		assert.are.same({ 100, 1 }, { call "gold", (later "gold") })
	end)

	it("that has an id may be edited, and may be given one", function()
		local call = service(GOLD)
		assert(reload("-- MORE", SCALE .. "\n-- MORE"))
		assert(reload("on_reload(", "on_reload('cents', "))
		assert(reload("* 100", "* 1000", "-- MORE", "luanet.on_reload(2, function() gold = gold + 1 end)"))
		assert.are.equal(101, call "gold")
		assert.matches("two migrations have the id", select(2, reload("(2,", "('cents',")))
	end)

	it("keeps requests waiting while it yields, other than its own", function()
		local call = service(GOLD)
		local seen, reloading = {}, true
		skynet.fork(function()
			while reloading do seen[call "gold"] = true skynet.sleep(1) end
		end)
		assert(reload("-- MORE", [[luanet.on_reload(function()
			gold = 2
			skynet.sleep(5)
			gold = skynet.call(skynet.self(), "lua", "gold") + 1
		end)]]))
		assert.are.equal(3, call "gold")
		reloading = false
		assert.is_nil(seen[2])
	end)

	it("fails the requests that waited, if it ends the service", function()
		local call = service(GOLD)
		local answered, problem
		skynet.dispatch("lua", function()
			skynet.fork(function() answered, problem = pcall(call, "gold") end)
			skynet.yield()
			skynet.ret()
		end)
		luanet.reload(edit("$", "-- MORE", ("luanet.on_reload(function() skynet.call(%d, 'lua') skynet.exit() end)"):format(skynet.self())))
		skynet.sleep(1)
		assert.is_false(answered)
		assert.matches("exited", problem)
	end)
end)
