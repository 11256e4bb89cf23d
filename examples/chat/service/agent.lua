-- One player: holds the WebSocket, and passes messages between it and the room.
local json = require "cjson"
local luanet = require "luanet"
local rules = require "rules"
local skynet = require "skynet"
local socket = require "skynet.socket"
local url = require "http.url"
local websocket = require "http.websocket"

local REFUSED <const> = 1008

---@type integer, integer?
local client, room

local events = {}

function events.handshake(_, _, target)
	local query = url.parse_query(select(2, url.parse(target)))
	if not rules.is_name(query.name) or not rules.is_name(query.room) then
		return websocket.close(client, REFUSED, "A name has 1 to 20 characters.")
	end
	room = skynet.call(skynet.uniqueservice "lobby", "lua", "enter", query.room)
	if not skynet.call(room, "lua", "join", query.name) then websocket.close(client, REFUSED, "That name is taken in this room.") end
end

function events.message(_, text)
	-- A call, so that a player who floods the room is slowed to its pace.
	local refusal = room and skynet.call(room, "lua", "say", text)
	if refusal then websocket.write(client, json.encode { kind = "notice", text = refusal }) end
end

local commands = {}

function commands.serve(fd, address, request)
	client = fd
	if socket.start(fd) then
		local ok, cause = websocket.accept(fd, events, "ws", address, { upgrade = request })
		if not ok then luanet.log.warn(address, cause) end
	end
	skynet.exit()
end

function commands.show(event)
	-- A write fails once the player has gone, which commands.serve is about to learn.
	pcall(websocket.write, client, json.encode(event))
end

skynet.start(function()
	skynet.dispatch("lua", function(_, _, command, ...) commands[command](...) end)
end)
