-- The entity of the workloads, with a record of about 300 bytes. With the argument "plain" it is an ordinary service.
local skynet = require "skynet"
local entity = require "luanet.entity"

local id = ...
local state
local CMD = {}

function CMD.echo(...) return ... end

function CMD.earn()
	state.gold = state.gold + 1
	entity.save()
	return state.gold
end

skynet.start(function()
	if id ~= "plain" then state = entity.load { gold = 0, notes = ("x"):rep(280) } end
	skynet.dispatch("lua", function(_, _, command, ...) skynet.retpack(CMD[command](...)) end)
end)
