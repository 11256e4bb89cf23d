local skynet = require "skynet.manager"
local service = require "skynet.service"

describe("snax.hotfix", function()
	local hotfix, read_methods = require "snax.hotfix", require "snax.interface"
	local function methods()
		local globals = {}
		return (read_methods("sample", globals, function()
			return assert(load([[
				local count = 0
				local function add(n) if n > 0 then count = count + 1 add(n - 1) end return count end
				function response.add(n) return add(n) end
				do local twin = 1 function response.one() return twin end end
				do local twin = 2 function response.two() return twin end end
			]], "=sample", "t", globals))
		end))
	end

	it("joins the locals of helper functions, patch after patch", function()
		local list = methods()
		list[5][4](2)
		local patch = "local count local function add(n) count = count + n * %d return count end function response.add(n) return add(n) end"
		assert.is_true(hotfix(list, patch:format(10)))
		assert.are.equal(12, list[5][4](1))
		assert.is_true(hotfix(list, patch:format(100)))
		assert.are.equal(112, list[5][4](1))
	end)

	it("changes nothing if part of the patch does not fit", function()
		local list = methods()
		assert.is_false((hotfix(list, "function response.one() return 9 end function response.new() end")))
		assert.matches("ambiguity local value twin", select(2, hotfix(list, "local twin function response.one() return twin + 8 end")))
		assert.are.equal(1, list[6][4]())
	end)
end)

it("injects with _P and _U", function()
	local source = "print(type(_P.lua.command.LAUNCH), _U.proto.lua.name, nil)"
	assert.are.same({ true, "function\tlua\tnil" }, { skynet.call(".launcher", "debug", "RUN", source) })
end)

it("runs injected code among a function's variables", function()
	local run_in, outer, inner = require "skynet.injectcode", 1, 2
	local function probe(own)
		local ok, sum = run_in("own, outer = own + 10, bonus return own + outer", nil, 0, { bonus = 5 })
		return ok, sum, own, outer, run_in("return inner", nil, 1)
	end
	assert.are.same({ true, 18, 13, 5, true, inner }, { probe(3) })
end)

it("steps through a handler for a remote debugger", function()
	local socket = require "skynet.socket"
	local target = service.new("debugged", assert(load([[
		local host = require "skynet"
		local function double(n)
			return n * 2
		end
		host.dispatch("lua", function(_, _, n)
			local twice = double(n)
			twice = double(twice)
			host.retpack(twice)
		end)]], "=shop")))
	local listener, _, port = socket.listen("127.0.0.1", 0)
	local ended, answer
	socket.start(listener, function(fd)
		socket.start(fd)
		ended = pcall(skynet.call, target, "debug", "REMOTEDEBUG", fd)
		socket.close(fd)
	end)
	local screen, idle = socket.open("127.0.0.1", port), skynet.address(target)
	local function enter(line)
		skynet.send(target, "debug", "DEBUGLINE", line)
		return socket.readline(screen, ">")
	end
	assert.are.equal(idle, socket.readline(screen, ">"))
	assert.are.equal("2\tdebugged\n" .. idle, enter "1 + 1, 'debugged'")
	assert.are.equal("\n" .. idle, enter "watch('lua', function(_, _, n) return n > 1 end)")
	assert.are.equal(4, skynet.call(target, "lua", 1))
	skynet.fork(function() answer = skynet.call(target, "lua", 5) end)
	assert.are.equal("shop(6)", socket.readline(screen, ">"))
	assert.are.equal("shop(7)", enter "n")
	assert.are.equal("10\nshop(7)", enter "twice")
	assert.are.equal("shop(3)", enter "s")
	assert.are.equal("\nshop(3)", enter "n = 50")
	assert.are.equal(idle, enter "c")
	assert.is_false((enter "cont"))
	assert.are.same({ true, 100 }, { ended, answer })
	socket.close(screen)
	socket.close(listener)
end)

it("handles mqueue messages one at a time", function()
	local mqueue, order = require "skynet.mqueue", {}
	mqueue.send(skynet.self(), 5)
	skynet.yield()
	assert.are.equal(1, mqueue.size())
	mqueue.register(function(ticks)
		skynet.sleep(ticks or error("no ticks", 0))
		table.insert(order, ticks)
		return order
	end)
	assert.are.same({ 5, 1 }, mqueue.call(skynet.self(), 1))
	assert.has_error(function() mqueue.call(skynet.self()) end, "no ticks")
end)

it("publishes past a subscriber that was killed", function()
	local heard
	local channel = require("skynet.multicast").new { dispatch = function(_, _, id) heard = id end }
	skynet.kill(service.new("listener", function(id) require("skynet.multicast").new { channel = id }:subscribe() end, channel.channel))
	channel:subscribe()
	channel:publish(1 << 60)
	assert.are.equal(1 << 60, heard)
end)

it("ends a call to a global name with TERM", function()
	skynet.send(skynet.self(), "debug", "TERM", "NOBODY")
	assert.matches("^call failed", select(2, pcall(skynet.call, "NOBODY", "lua")))
end)

it("stops showing an stm version once its writer has gone", function()
	local stm = require "skynet.stm"
	local writer = stm.new "kept"
	local early, late = stm.newcopy(stm.copy(writer)), stm.newcopy(stm.copy(writer))
	assert.are.same({ true, "kept" }, { early(skynet.tostring) })
	writer = nil -- luacheck: ignore
	collectgarbage()
	assert.is_false(late(skynet.tostring))
end)

it("counts memory", function()
	local memory = require "skynet.memory"
	local before = memory.current()
	local held = ("x"):rep(1 << 22)
	assert.is_true(memory.current() - before >= #held and memory.info()[skynet.self()] >= #held and memory.total() >= #held)
	assert.is_true(memory.mallctl "stats.allocated" >= #held and memory.block() > 0)
end)

it("carries a trace to the callee", function()
	local traced = service.new("traced", function()
		local own = require "skynet"
		own.start(function() own.dispatch("lua", function() own.retpack(own.tracetag() or false) end) end)
	end)
	assert.is_false(skynet.call(traced, "lua"))
	assert.are.equal("tag", skynet.unpack(skynet.tracecall("tag", traced, "lua", skynet.pack())))
	skynet.call(traced, "debug", "TRACELOG", "lua", true)
	assert.matches("^:%x+%-%d+$", skynet.call(traced, "lua"))
	skynet.call(traced, "debug", "TRACELOG", "lua")
	assert.is_false(skynet.call(traced, "lua"))
	skynet.trace()
	assert.are.equal(skynet.tracetag(), skynet.call(traced, "lua"))
end)
