-- Keeps calls to other nodes in flight, by cluster and by harbor, and counts how they end.
local cluster = require "skynet.cluster"
local skynet = require "skynet"

local traffic = { begun = 0, ended = 0, wrong = 0, failed = {}, answered = {} }

local running = false
local ways = {
	cluster = function(node, id) return cluster.call(node, "@desk", "once", id) end,
	harbor = function(node, id) return skynet.call("desk_" .. node, "lua", "once", id) end,
}

local function drive(way, node)
	local route = way .. " " .. node
	while running do
		traffic.begun = traffic.begun + 1
		local id = skynet.self() << 28 | traffic.begun
		local ok, result = pcall(ways[way], node, id)
		traffic.ended = traffic.ended + 1
		if ok then traffic.answered[route] = true else traffic.failed[route] = traffic.failed[route] or result end
		if ok and result ~= id or not ok and not result:find "^call failed: " then traffic.wrong = traffic.wrong + 1 end
		if not ok or traffic.ended % 2 == 0 then skynet.sleep(2) end
	end
end

function traffic.start(nodes)
	running = true
	for _, node in ipairs(nodes) do
		for way in pairs(ways) do
			for _ = 1, 4 do skynet.fork(drive, way, node) end
		end
	end
end

function traffic.stop() running = false end

function traffic.forget() traffic.failed, traffic.answered = {}, {} end

function traffic.reaches(node) return traffic.answered["cluster " .. node] and traffic.answered["harbor " .. node] end

return traffic
