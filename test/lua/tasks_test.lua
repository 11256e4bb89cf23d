local skynet = require "skynet.manager"
local luanet = require "luanet"
local queue = require "skynet.queue"

describe("a message", function()
	it("is a copy, and each unpacking gives its own tables", function()
		local sent = { list = { 1 } }
		local got = skynet.call(skynet.newservice "echo", "lua", "echo", sent)
		assert.are.same(sent, got)
		assert.are_not.equal(sent.list, got.list)
		local msg, sz = skynet.rawcall(skynet.newservice "echo", "lua", skynet.pack("echo", sent))
		assert.are_not.equal(skynet.unpack(msg, sz), skynet.unpack(msg, sz))
	end)

	it("raises in the sender if it is too deep, too large or holds a function", function()
		local deep = {}
		for _ = 1, 33 do deep = { deep } end
		local function sending(...)
			local values = table.pack(...)
			return function() skynet.send(skynet.self(), "lua", table.unpack(values)) end
		end
		local half = ("x"):rep(129 << 20)
		assert.has_error(sending(deep), "too depth")
		assert.has_error(sending { print }, "Unsupport type function")
		assert.has_error(sending(half, half), "256 MiB")
	end)
end)

describe("a deadline", function()
	it("drops the late reply and leaves no task", function()
		local echo, before = skynet.newservice "echo", skynet.task()
		assert.has_error(function() luanet.call_within(5, echo, "lua", "after", 10) end, '(echo), asked for "after", did not reply within 50ms')
		assert.are.equal("b", luanet.call_within(100, echo, "lua", "after", 20, "b"))
		assert.are.equal(before, skynet.task())
	end)

	it("ends a call once when it falls together with the reply", function()
		local echo = skynet.newservice "echo"
		for ticks = 1, 3 do
			local ok, result = pcall(luanet.call_within, 2, echo, "lua", "after", ticks, ticks)
			assert(result == ticks or not ok and ticks >= 2, result)
			assert.are.equal("next", skynet.call(echo, "lua", "after", 5, "next"))
		end
	end)
end)

describe("timers", function()
	it("can be cancelled, also from inside", function()
		local began, beats, timer = skynet.now(), {}, nil
		local never = luanet.after(5, error)
		assert.are.same({ true, false }, { never:cancel(), never:cancel() })
		timer = luanet.every(10, function()
			beats[#beats + 1] = skynet.now() - began
			if #beats == 3 then timer:cancel() end
		end)
		skynet.sleep(100)
		assert.are.same({ 10, 20, 30 }, beats)
	end)

	it("skip beats while the last one runs", function()
		local began, beats = skynet.now(), {}
		luanet.every(10, function()
			beats[#beats + 1] = skynet.now() - began
			skynet.sleep(15)
		end)
		skynet.sleep(55)
		assert.are.same({ 10, 30, 50 }, beats)
	end)
end)

describe("a lock", function()
	it("passes on when its holder, a waiter or its heir is killed", function()
		local lock, entered, tasks = queue(), {}, {}
		for i = 1, 4 do
			tasks[i] = skynet.fork(lock, function()
				entered[#entered + 1] = i
				skynet.sleep(10)
			end)
		end
		skynet.yield()
		for _, i in ipairs { 3, 1, 2 } do skynet.killthread(tasks[i]) end
		assert.are.equal("free", lock(tostring, "free"))
		assert.are.same({ 1, 4 }, entered)
	end)
end)

describe("a service that ends", function()
	it("fails the calls that it had begun, with the cause", function()
		local echo = skynet.newservice "echo"
		skynet.timeout(1, function() skynet.kill(echo) end)
		assert.has_error(function() skynet.call(echo, "lua", "after", 100) end, "was killed before it replied")
		assert.has_error(function() skynet.call(skynet.newservice "echo", "lua", "exit") end, "exited before it replied")
	end)

	it("is reported to each watcher once", function()
		local echo, told = skynet.newservice "echo", {}
		skynet.name(".echo", echo)
		for _, address in ipairs { echo, ".echo" } do luanet.on_exit(address, function(gone) told[#told + 1] = gone end) end
		skynet.kill(echo)
		skynet.sleep(1)
		assert.are.same({ echo, ".echo" }, told)
	end)
end)

describe("skynet.service", function()
	for round = 1, 2 do
		it("starts anew in test " .. round, function()
			local address = require("skynet.service").new("cell", function() require("skynet").start(function() end) end)
			assert.are.equal(0, select("#", skynet.call(address, "debug", "PING")))
		end)
	end
end)
