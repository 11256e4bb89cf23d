-- The node that keeps a leaderboard for every game node. Run: luanet --config scores.toml scores.lua
local cluster = require "skynet.cluster"
local skynet = require "skynet"

---@type table<string, integer>
local totals = {}

local commands = {}

---@param player string
---@param points integer
---@return integer total
function commands.add(player, points)
	totals[player] = (totals[player] or 0) + points
	return totals[player]
end

---@return string? player
---@return integer? total
function commands.leader()
	local best
	for player, total in pairs(totals) do
		if not best or total > totals[best] then best = player end
	end
	return best, totals[best]
end

skynet.start(function()
	skynet.dispatch("lua", function(_, _, name, ...) skynet.retpack(commands[name](...)) end)
	cluster.register "leaderboard"
	print "the leaderboard is open"
end)
