local skynet = require "skynet.manager"
local luanet = require "luanet"
local ledger = require "ledger"

local seed, seconds, peer_path = ...
math.randomseed(tonumber(seed))

local peers, source = {}, assert(io.open(peer_path)):read "a"
local function replace(i) peers[i] = skynet.newservice "peer" end
for i = 1, 12 do replace(i) end

local mischief = {
	function(i) skynet.kill(peers[i]) end,
	function(i) luanet.interrupt(peers[i]) end,
	function(i) luanet.interrupt(peers[i]) end,
	function()
		-- By a rename, since the last round's reload may still be reading the file.
		assert(io.open(peer_path .. ".new", "w")):write((source:gsub("VERSION = 0", "VERSION = " .. math.random(1000)))):close()
		assert(os.rename(peer_path .. ".new", peer_path))
		local took, why = luanet.reload "peer"
		assert(took or why:find "interrupted", why)
	end,
}

local deadline = skynet.now() + tonumber(seconds) * 100
while skynet.now() < deadline do
	local round = skynet.request()
	for i, peer in ipairs(peers) do
		if not skynet.send(peer, "debug", "PING") then replace(i) end
		round:add { peers[i], "lua", "work", peers, math.random(1 << 30) }
	end
	local meddling = true
	skynet.fork(function()
		while meddling do
			mischief[math.random(#mischief)](math.random(#peers))
			skynet.sleep(math.random(0, 2))
		end
	end)
	-- A call that never ends would hold this loop for ever.
	for call, results in round:select() do ledger.settle(call[1], not not results) end
	meddling = false
end
