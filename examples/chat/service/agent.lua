-- One player: holds the WebSocket, and passes messages between it and the room.
local json = require "cjson"
local luanet = require "luanet"
local names = require "names"
local skynet = require "skynet"
local socket = require "skynet.socket"
local url = require "http.url"
local websocket = require "http.websocket"

local REFUSED <const>, FAILED <const> = 1008, 1011

local heartbeat_ticks = assert(math.tointeger(tonumber((...))), "the agent takes the ticks between heartbeats")
---@type integer, integer
local client, room
-- Whether the player has sent anything since the last heartbeat.
local heard = true

---@param event chat.Event
local function show(event)
	-- A write fails once the player has gone, which commands.serve is about to learn.
	pcall(websocket.write, client, json.encode(event))
end

-- A connection can die without a word, as when a phone loses its signal.
local function heartbeat()
	if not heard then return socket.shutdown(client) end
	heard = false
	pcall(websocket.ping, client)
	-- The browser answers a ping, but hides it from the page.
	show { kind = "heartbeat" }
end

local events = {}

function events.handshake(_, _, target)
	local query = url.parse_query(select(2, url.parse(target)))
	local refusal = names.refusal(query.name) or names.refusal(query.room)
	if refusal then return websocket.close(client, REFUSED, refusal) end
	room = skynet.call(skynet.uniqueservice "lobby", "lua", "enter", query.room)
	refusal = skynet.call(room, "lua", "join", query.name)
	if refusal then return websocket.close(client, REFUSED, refusal) end
	luanet.on_exit(room, function()
		if not luanet.stopping() then websocket.close(client, FAILED, "The room has closed.") end
	end)
	luanet.every(heartbeat_ticks, heartbeat)
end

function events.message(_, text)
	heard = true
	-- A call, so that a player who floods the room is slowed to its pace. If the room raises, the log has the cause.
	local ok, refusal = pcall(skynet.call, room, "lua", "say", text)
	if not ok then refusal = "The server failed on that line, and nobody saw it." end
	if refusal then show { kind = "notice", text = refusal } end
end

function events.pong() heard = true end

local commands = { show = show }

function commands.serve(fd, address, request)
	client = fd
	if socket.start(fd) then
		local ok, cause = websocket.accept(fd, events, "ws", address, { upgrade = request })
		if not ok then luanet.log.warn(address, cause) end
	end
	skynet.exit()
end

skynet.start(function()
	-- Among other things, an event that raises then closes the connection as FAILED.
	websocket.strict = true
	skynet.dispatch("lua", function(_, _, command, ...) commands[command](...) end)
end)
