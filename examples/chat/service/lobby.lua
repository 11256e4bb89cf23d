-- Starts a room for its first player, and ends it after its last.
local luanet = require "luanet"
local queue = require "skynet.queue"
local skynet = require "skynet"

---@type table<string, { address: integer, players: integer }?>
local rooms = {}
-- newservice yields, so without this two players could each start the same room.
local one_at_a_time = queue()

---@param name string
local function leave(name)
	local room = assert(rooms[name])
	room.players = room.players - 1
	if room.players > 0 then return end
	rooms[name] = nil
	skynet.send(room.address, "lua", "close")
end

local commands = {}

---@param agent integer
---@param name string
---@return integer room
function commands.enter(agent, name)
	return one_at_a_time(function()
		local room = rooms[name] or { address = skynet.newservice "room", players = 0 }
		rooms[name], room.players = room, room.players + 1
		luanet.on_exit(agent, function() leave(name) end)
		return room.address
	end)
end

skynet.start(function()
	skynet.dispatch("lua", function(_, source, command, ...) skynet.retpack(commands[command](source, ...)) end)
end)
