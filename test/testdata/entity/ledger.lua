-- An entity that is a list of the tokens it has been given.
local skynet = require "skynet"
local entity = require "luanet.entity"

local state
local CMD = {}

function CMD.note(token)
	table.insert(state.tokens, token)
	return #state.tokens
end

function CMD.keep(token)
	local place = CMD.note(token)
	entity.save()
	return place
end

-- Entities that relay to each other are never all at rest.
function CMD.relay(token, other)
	entity.call("ledger", other, "count")
	local place = CMD.keep(token)
	entity.call("ledger", other, "count")
	return place
end

function CMD.count() return #state.tokens end

function CMD.list() return table.concat(state.tokens, " ") end

skynet.start(function()
	state = entity.load { tokens = {} }
	skynet.dispatch("lua", function(_, _, command, ...) skynet.retpack(CMD[command](...)) end)
end)
