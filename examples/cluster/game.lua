-- A node that plays one match and reports it to the scores node. Run: luanet --config game.toml game.lua
local cluster = require "skynet.cluster"
local luanet = require "luanet"
local skynet = require "skynet"

skynet.start(function()
	-- A send waits for nothing, and arrives before this service's later messages to that node.
	cluster.send("scores", "@leaderboard", "add", "ada", 30)
	cluster.send("scores", "@leaderboard", "add", "bo", 20)

	local ok, total = pcall(cluster.call, "scores", "@leaderboard", "add", "bo", 25)
	if not ok then
		print("is the scores node running? " .. total)
		return luanet.stop(1)
	end
	print("bo has " .. total)

	-- A proxy is a local address, for code that knows nothing of nodes.
	local leaderboard = cluster.proxy "scores@leaderboard"
	print(("%s leads with %d"):format(skynet.call(leaderboard, "lua", "leader")))
	luanet.stop()
end)
