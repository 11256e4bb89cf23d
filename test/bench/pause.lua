-- The longest tick of a service that holds a large world, a weak table and a memory limit, through one whole sweep.
local skynet = require "skynet"
local measure = require "measure"

local function entity(id) return { id = id, hp = 100, pos = { x = id, y = id } } end

local function measure_world(tables)
	local world, seen, count = {}, setmetatable({}, { __mode = "k" }), tables // 2
	for i = 1, count do
		world[100000 + i] = entity(i)
		if i % 10 == 0 then seen[world[100000 + i]] = true end
	end
	collectgarbage()
	local swept = false
	local function arm() setmetatable({}, { __gc = function() swept = true end }) end
	arm()
	local longest, turn = 0, 0
	repeat
		local began = skynet.hpc()
		for _ = 1, 100 do
			turn = turn + 1
			world[100001 + turn * 7919 % count] = entity(turn)
		end
		skynet.yield()
		longest = math.max(longest, skynet.hpc() - began)
	until swept
	measure.report(("pause_with_%d_tables_ms"):format(tables), longest / 1e6)
	return world, seen
end

measure.main(function()
	for _, tables in ipairs { 1000000, 10000000 } do
		skynet.memlimit(tables * 600)
		measure_world(tables)
	end
end)
