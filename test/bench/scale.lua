-- The cost of one service, pending timer and queued message, at a large count and at a tenth of it.
local skynet = require "skynet.manager"
local measure = require "measure"

local function nanoseconds_each(name, count, work)
	local began = skynet.hpc()
	work(count)
	measure.report(("%s_ns_at_%d"):format(name, count), (skynet.hpc() - began) / count)
end

local function services(count)
	local all = {}
	for i = 1, count do all[i] = skynet.newservice "peer" end
	for i, service in ipairs(all) do assert(skynet.call(service, "lua", "echo", i) == i) end
	for _, service in ipairs(all) do skynet.send(service, "debug", "EXIT") end
	skynet.call(".launcher", "lua", "QUERY", 0)
end

-- All are pending at once, over 100 ticks. The wait for the first is left out, by counting processor time.
local function timers(count)
	local left, done, began = count, {}, os.clock()
	local function fire()
		left = left - 1
		if left == 0 then skynet.wakeup(done) end
	end
	for i = 1, count do skynet.timeout(200 + i % 100, fire) end
	skynet.wait(done)
	measure.report("timer_cpu_ns_at_" .. count, (os.clock() - began) * 1e9 / count)
end

local function mailbox(count)
	local self, received = skynet.self(), 0
	skynet.dispatch("lua", function(_, _, n) received = received + n end)
	for _ = 1, count do skynet.send(self, "lua", 1) end
	assert(skynet.mqlen() == count)
	skynet.yield()
	assert(received == count)
end

measure.main(function()
	for _, share in ipairs { 10, 1 } do nanoseconds_each("message", 1000000 // share, mailbox) end
	for _, share in ipairs { 10, 1 } do timers(1000000 // share) end
	for _, share in ipairs { 10, 1 } do nanoseconds_each("service", 100000 // share, services) end
end)
