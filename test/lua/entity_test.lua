local skynet = require "skynet.manager"
local entity = require "luanet.entity"
local luanet = require "luanet"

local function ask(id, ...) return entity.call("puppet", id, ...) end
local function tell(id, ...) return entity.send("puppet", id, ...) end
local function kill(id) skynet.kill(ask(id, "skynet.self()")) end

local starts, on_start
skynet.register ".hook"
skynet.dispatch("lua", function(_, _, id)
	starts[#starts + 1] = skynet.now()
	skynet.retpack(on_start(id) or "")
end)
before_each(function() starts, on_start = {}, function() end end)

describe("an entity", function()
	it("has its id as a string, however it was written", function()
		assert.are.equal("7", ask(7, "id"))
		assert.are.equal(ask("7", "skynet.self()"), ask(7.0, "skynet.self()"))
		for _, id in ipairs { "07", "a b", "\0\255", ("x"):rep(255), math.mininteger } do assert.are.equal(tostring(id), ask(id, "id")) end
		assert.are.equal(6, #starts)
	end)

	it("refuses what is no kind or id", function()
		assert.has_error(function() ask(1.5, "") end, "no integer representation")
		assert.has_error(function() ask(nil, "") end, "string or integer expected, got nil")
		assert.has_error(function() ask("", "") end, "an id has 1 to 255 bytes; got 0")
		assert.has_error(function() tell(("x"):rep(256), "") end, "got 256")
		assert.has_error(function() entity.send("pupet", 1) end, "there is no kind of entity 'pupet'")
		assert.has_error(function() entity.send("a:b", 1) end, "no space or colon")
		assert.has_error(entity.load, "entity.load works only in a service that entity.call or entity.send has started")
		assert.has_error(function() ask(1, "entity.idle(0)") end, "at least 1 tick")
		assert.has_error(function() ask(1, "entity.save {}") end, "and no other")
	end)

	it("fills only the missing fields, with copies", function()
		ask(1, "state.gold, state.vip = nil, false entity.save()")
		kill(1)
		assert.are.same({ gold = 100, log = {}, vip = false, bag = { 1 } }, ask(1, "entity.load { vip = true, bag = { 1 } }"))
		assert.is_true(ask(1, "local bag = {} return entity.load { sack = bag } == state and state.sack ~= bag"))
	end)

	it("keeps every kind of value", function()
		local value = { 1, 2.0, math.maxinteger, "\0\255", [true] = false, [1.5] = { {} } }
		ask(1, "state.value = ... entity.save()", value)
		kill(1)
		assert.are.same(value, ask(1, "state.value"))
		assert.are.equal("float", math.type(ask(1, "state.value[2]")))
	end)

	it("raises for a table that cannot be stored, and keeps the last save", function()
		ask(1, "state.gold = 5 entity.save()")
		assert.has_error(function() ask(1, "state.gold, state.bad = 6, print entity.save()") end, "Unsupport type function")
		assert.has_error(function() ask(1, "state.bad = ('x'):rep(4 << 20) entity.save()") end, "the limit is 4 MiB")
		kill(1)
		assert.are.equal(5, ask(1, "state.gold"))
	end)

	it("hands the messages that it never began to its next life, in order, and repeats none", function()
		ask(1, "")
		tell(1, "table.insert(state.log, 'a') entity.save()")
		ask(1, "")
		tell(1, "skynet.kill(skynet.self())")
		for i = 1, 5 do tell(1, "table.insert(state.log, ...)", i) end
		assert.are.same({ "a", 1, 2, 3, 4, 5 }, ask(1, "state.log"))
		assert.has_error(function() ask(1, "skynet.kill(skynet.self()) skynet.sleep(1)") end, "was killed before it replied")
		assert.are.same({ "a" }, ask(1, "state.log"))
	end)

	it("comes back from a save whose answer it did not live to get", function()
		assert.has_error(function() ask(1, "state.gold = 1 skynet.kill(skynet.self()) entity.save()") end, "killed")
		assert.are.equal(2, ask(1, "state.gold = state.gold + 1 entity.save() return state.gold"))
	end)

	it("is listed by the launcher", function()
		local address = skynet.address(ask(7, "skynet.self()"))
		assert.are.equal("snlua puppet 7", skynet.call(".launcher", "lua", "LIST")[address])
	end)

	it("can be mocked", function()
		luanet.mock("ghost", { hello = function() return "boo" end })
		assert.are.equal("boo", entity.call("ghost", 1, "hello"))
	end)
end)

describe("an idle entity", function()
	it("leaves five minutes after its last message, whatever its timers do", function()
		ask(1, "state.gold = 1 luanet.every(700, function() end) luanet.on_stop(function() state.left = skynet.now() end)")
		skynet.sleep(20000)
		skynet.call(ask(1, "skynet.self()"), "lua", "")
		local last = skynet.now()
		skynet.sleep(29999)
		assert.is_true(entity.running("puppet", 1))
		skynet.sleep(2)
		assert.is_false(entity.running("puppet", 1))
		assert.are.same({ 1, last + 30000 }, { ask(1, "state.gold, state.left") })
	end)

	it("stays for messages to its address, and for ever if it says so", function()
		local address = ask(1, "entity.idle(10) return skynet.self()")
		ask(2, "entity.idle(false)")
		for _ = 1, 5 do
			skynet.sleep(8)
			skynet.call(address, "lua", "")
		end
		skynet.sleep(1000000)
		assert.are.same({ false, true }, { entity.running("puppet", 1), entity.running("puppet", 2) })
	end)

	it("finishes a request first", function()
		assert.are.equal(1, ask(1, "entity.idle(1) skynet.sleep(500) state.gold = 1 return 1"))
		skynet.sleep(1)
		assert.is_false(entity.running("puppet", 1))
		assert.are.equal(1, ask(1, "state.gold"))
	end)

	it("loses and reorders nothing that races its leaving", function()
		on_start = function() return "entity.idle(1) luanet.on_stop(function() skynet.sleep(1) end)" end
		local sent = {}
		for i = 1, 60 do
			sent[i] = i
			tell(1, "table.insert(state.log, ...)", i)
			skynet.sleep(i % 4)
		end
		assert.are.same(sent, ask(1, "state.log"))
		assert.is_true(#starts > 10)
	end)

	it("stays while its table cannot be saved", function()
		ask(1, "entity.idle(1) state.gold, state.bad = 1, print")
		skynet.sleep(3000)
		assert.are.equal(1, #starts)
		ask(1, "state.bad = nil")
		skynet.sleep(30001)
		assert.is_false(entity.running("puppet", 1))
		assert.are.equal(1, ask(1, "state.gold"))
	end)

	it("is ended with a save if a stop hook never returns", function()
		ask(1, "entity.idle(1) luanet.on_stop(function() state.gold = 1 skynet.wait() end)")
		skynet.sleep(10)
		assert.are.equal(1, ask(1, "state.gold"))
	end)
end)

describe("an entity that cannot start", function()
	it("gives callers the cause, and is tried less and less often", function()
		on_start = function() return "error 'no luck'" end
		for _ = 1, 400 do
			assert.error_matches(function() ask(1, "") end, 'service puppet "1".* cannot start: code:1: no luck')
			skynet.sleep(1)
		end
		local gaps = {}
		for i = 2, #starts do gaps[i - 1] = (starts[i] - starts[i - 1]) // 10 end
		assert.are.same({ 0, 2, 4, 8, 16 }, gaps)
		on_start = function() end
		skynet.sleep(1000)
		assert.are.equal(100, ask(1, "state.gold"))
	end)

	it("keeps sends until it can", function()
		on_start = function() return #starts < 4 and "error 'no luck'" end
		tell(1, "table.insert(state.log, ...)", 1)
		skynet.sleep(15)
		tell(1, "table.insert(state.log, ...)", 2)
		skynet.sleep(100)
		assert.are.same({ 1, 2 }, ask(1, "state.log"))
	end)

	it("keeps no caller waiting for ever", function()
		for id, case in pairs {
			{ "skynet.wait()", "its start has taken more than 60 s" },
			{ "skynet.exit()", "it exited while it started" },
			{ "entity.call('puppet', id, '')", "cannot call itself while it starts" },
		} do
			on_start = function() return case[1] end
			assert.has_error(function() ask(id, "") end, case[2])
		end
		assert.has_error(function() entity.call("expect", 1) end, "did not call skynet.start")
	end)
end)

describe("the store of a test", function()
	setup(function()
		starts, on_start = {}, function() end
		ask("seeded", "state.gold = 7 entity.save()")
	end)

	for round = 1, 2 do
		it("is as the setup left it, round " .. round, function()
			assert.is_false(entity.running("puppet", 1))
			assert.are.same({ 7, 100 }, { ask("seeded", "state.gold"), (ask(1, "state.gold")) })
			ask("seeded", "state.gold = 0 entity.save()")
			ask(1, "state.gold = 0 entity.save()")
		end)
	end
end)

describe("luanet.supervise", function()
	it("starts a service again under its name when it is killed, and not when it exits", function()
		assert.are.equal(".puppet", luanet.supervise("puppet", "plain", 2))
		for _ = 1, 20 do
			skynet.kill ".puppet"
			skynet.sleep(6100)
		end
		assert.are.same({ "plain", "2" }, skynet.call(".puppet", "lua", "args"))
		skynet.send(".puppet", "lua", "skynet.exit()")
		skynet.sleep(10000)
		assert.is_nil(skynet.localname ".puppet")
		assert.are.equal(21, #starts)
	end)

	it("waits out starts that fail", function()
		on_start = function() return #starts < 3 and "error 'no luck'" end
		assert.are.equal("plain", skynet.call(luanet.supervise("puppet", "plain"), "lua", "id"))
	end)

	it("doubles its delay, and gives up", function()
		on_start = function() return "error 'no luck'" end
		assert.has_error(function() luanet.supervise("puppet", "plain") end, "gave up after 8 failures in a row; the last: code:1: no luck")
		local gaps = {}
		for i = 2, #starts do gaps[i - 1] = starts[i] - starts[i - 1] end
		assert.are.same({ 10, 20, 40, 80, 160, 320, 640 }, gaps)
	end)

	it("refuses a name that is taken or has no file", function()
		luanet.supervise("puppet", "plain")
		assert.has_error(function() luanet.supervise("puppet", "plain") end, "the name .puppet is taken")
		assert.has_error(function() luanet.supervise "pupet" end, "no service file has that name")
	end)
end)
