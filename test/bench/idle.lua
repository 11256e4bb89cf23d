-- 10,000 services: the processor time that they take while idle, and how long they take to stop in order.
local skynet = require "skynet"
local luanet = require "luanet"
local measure = require "measure"

local SECONDS = 10

for _ = 1, 10000 do skynet.newservice "peer" end
skynet.sleep(200)
local used = os.clock()
skynet.sleep(SECONDS * 100)
measure.report("idle_cpu_us_per_second", (os.clock() - used) * 1e6 / SECONDS)

local began = skynet.hpc()
luanet.on_stop(function() measure.report("stop_ms", (skynet.hpc() - began) / 1e6) end)
