-- Calls other peers while the conductor mistreats them all. The ledger is in Go, so that no kill loses it.
local skynet = require "skynet"
local luanet = require "luanet"
local ledger = require "ledger"

local VERSION = 0
local CMD, sent, seen = {}, {}, {}

function CMD.echo(_, id) return id, VERSION end

function CMD.nap(_, id)
	skynet.sleep(math.random(0, 2))
	return id
end

function CMD.raise() error "on purpose" end

function CMD.exit() skynet.exit() end

function CMD.spin(_, id)
	for _ = 1, 50000 do pcall(math.abs, 1) end
	return id
end

function CMD.relay(_, id, next_peer) return skynet.call(next_peer, "lua", "echo", id) end

function CMD.defer(_, id)
	local respond = skynet.response()
	if math.random(2) == 1 then respond(true, id) else respond(false) end
end

-- A send may be lost to an interrupt, but never overtaken.
function CMD.count(source, number)
	if number <= (seen[source] or 0) then ledger.wrong("out of order") end
	seen[source] = number
end

local COMMANDS = { "echo", "echo", "echo", "nap", "nap", "raise", "spin", "relay", "relay", "defer" }

function CMD.work(_, peers, seed)
	math.randomseed(seed)
	for _ = 1, 20 do
		local peer, command = peers[math.random(#peers)], math.random(300) == 1 and "exit" or COMMANDS[math.random(#COMMANDS)]
		sent[peer] = (sent[peer] or 0) + 1
		skynet.send(peer, "lua", "count", sent[peer])
		local id = ledger.begin(skynet.self())
		local ok, answer
		if math.random(4) == 1 then
			ok, answer = pcall(luanet.call_within, 1, peer, "lua", command, id, peers[1])
		else
			ok, answer = pcall(skynet.call, peer, "lua", command, id, peers[1])
		end
		if ok and answer ~= id then ledger.wrong("another call's reply") end
		ledger.finish(id, ok)
	end
end

skynet.start(function()
	skynet.dispatch("lua", function(_, source, command, ...)
		local result = CMD[command](source, ...)
		if skynet.context() then skynet.retpack(result) end
	end)
end)
