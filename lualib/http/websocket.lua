-- WebSocket servers and clients. A connection goes by its socket's id, in the service that holds it.
local core = require "http.core"
local handshake = require "http.websocket.handshake"
local host = require "luanet.core"
local skynet = require "skynet"
local socket = require "skynet.socket"
local socket_error = require("http.sockethelper").socket_error
local transport = require "http.transport"

local MAX_FROM_CLIENT <const>, MAX_FROM_SERVER <const> = 256 << 10, 256 << 20
local MAX_CLOSE_REASON <const> = 123
local TOO_BIG <const>, INTERNAL_ERROR <const> = 1009, 1011
local GOING_AWAY <const> = string.pack(">I2", 1001) .. "The server is stopping."

---Each function is optional, and runs in the task that called websocket.accept.
---@class http.WebSocketHandler
---@field connect? fun(id: integer)
---@field handshake? fun(id: integer, header: http.Header, url: string)
---@field message? fun(id: integer, data: string, kind: "text"|"binary")
---@field ping? fun(id: integer)
---@field pong? fun(id: integer)
---@field close? fun(id: integer, code: integer?, reason: string?)
---@field error? fun(id: integer, cause: any) the connection ended without a close frame
---@field warning? fun(connection: { id: integer }, kilobytes: integer) runs as a new task

---@class http.WebSocket
---@field id integer
---@field link http.Transport
---@field decoder? http.FrameDecoder
---@field masks? true a client masks all that it sends
---@field strict boolean
---@field closing? true a close frame has been sent
---@field addr? string
---@field real_ip? string

---WebSocket servers and clients. A connection goes by its socket's id, in the service that holds it. An id that is closed or
---another service's raises, except in close and is_close.
---@class http.websocket
local websocket = {
	---Whether new connections follow RFC 6455 also where a program made for skynet may count on less. docs/network.md lists the cases.
	strict = false,
}

---@type table<integer, http.WebSocket?>
local connections = {}

---@param id integer
---@return http.WebSocket
local function checked(id)
	return connections[id] or error(("assertion failed! WebSocket %s is closed, or belongs to another service"):format(id), 3)
end

---@param connection http.WebSocket
local function release(connection)
	if connections[connection.id] ~= connection then return end
	connections[connection.id] = nil
	connection.link.close()
end

---@param connection http.WebSocket
---@param kind string
---@param payload? string
---@param key? integer
local function send(connection, kind, payload, key) connection.link.write(core.frame(kind, payload, key or connection.masks)) end

---Sends the one close frame of a connection. The peer may have gone.
---@param connection http.WebSocket
---@param payload? string
local function send_close(connection, payload)
	if connection.closing then return end
	connection.closing = true
	pcall(send, connection, "close", payload)
end

host.on_farewell(function()
	for _, connection in pairs(connections) do
		-- One without a decoder has not finished its handshake.
		if connection.decoder then send_close(connection, GOING_AWAY) end
	end
end)

---Yields until a message or a control frame has come, and answers the latter.
---@param connection http.WebSocket
---@return string kind
---@return string payload
local function receive(connection)
	local decoder = connection.decoder --[[@as http.FrameDecoder]]
	local kind, payload, code = decoder:next()
	while kind == nil do kind, payload, code = decoder:next(connection.link.read()) end
	if not kind then
		-- skynet answers a message that is too big with no frame at all.
		if connection.strict or code ~= TOO_BIG then send_close(connection, string.pack(">I2", code)) end
		release(connection)
		error(payload, 0)
	end
	if kind == "ping" then
		send(connection, "pong", payload)
	elseif kind == "close" then
		send_close(connection, connection.strict and payload:sub(1, 2) or nil)
	end
	return kind, payload
end

---@param handler http.WebSocketHandler?
---@param event string
---@param ... any
local function notify(handler, event, ...)
	local callback = handler and handler[event]
	if callback then callback(...) end
end

---@param connection http.WebSocket
---@param handler http.WebSocketHandler?
---@param upgrade http.Upgrade?
local function serve(connection, handler, upgrade)
	local id = connection.id
	notify(handler, "connect", id)
	local request = handshake.answer(connection.link, upgrade, connection.strict)
	if request then
		connection.decoder = core.decoder(MAX_FROM_CLIENT, request.rest, connection.strict, true)
		connection.real_ip = request.header["x-real-ip"] --[[@as string?]]
		notify(handler, "handshake", id, request.header, request.url)
	end
	while request and connections[id] do
		local kind, payload = receive(connection)
		if kind == "close" then
			-- As in skynet, a code counts only with a reason.
			if #payload < (connection.strict and 2 or 3) then return notify(handler, "close", id, nil, nil) end
			return notify(handler, "close", id, string.unpack(">I2", payload), payload:sub(3))
		elseif kind == "ping" or kind == "pong" then
			notify(handler, kind, id)
		else
			notify(handler, "message", id, payload, kind)
		end
	end
	notify(handler, "close", id)
end

---@param id integer
---@return tls.Session
local function accept_tls(id)
	local tls = require "http.tlshelper"
	local session = tls.newtls("server", (tls.server_context or require("http.tlscontext").server)())
	tls.init_responsefunc(id, session)()
	return session
end

---Serves a client until the connection ends, and closes it. Yields.
---@param id integer an accepted socket
---@param handler? http.WebSocketHandler
---@param protocol? "ws"|"wss" wss uses the certfile and keyfile settings
---@param address? string for websocket.addrinfo
---@param options? { upgrade?: http.Upgrade } for a socket that is started, and whose request has been read
---@return boolean ok false if a handler raised, or the client broke the protocol
---@return any? cause
function websocket.accept(id, handler, protocol, address, options)
	if protocol and protocol ~= "ws" and protocol ~= "wss" then error("invalid websocket protocol:" .. tostring(protocol), 2) end
	local upgrade = options and options.upgrade
	local ok, cause = not socket.invalid(id), "connect is closed " .. id ---@type any, any
	if not upgrade then ok, cause = socket.start(id) end
	local session = upgrade and upgrade.tls
	if ok and protocol == "wss" and not session then
		ok, cause = pcall(accept_tls, id)
		session = cause
	end
	if not ok then
		socket.close(id)
		return false, cause
	end
	local connection = { id = id, link = transport.over(id, session), addr = address, strict = websocket.strict }
	connections[id] = connection
	if handler and handler.warning then socket.warning(id, function(_, kilobytes) handler.warning(connection, kilobytes) end) end
	ok, cause = xpcall(serve, debug.traceback, connection, handler, upgrade)
	local closed_here = not connections[id]
	if not ok and cause ~= socket_error and not closed_here and connection.decoder and connection.strict then
		send_close(connection, string.pack(">I2", INTERNAL_ERROR))
	end
	release(connection)
	if ok then return true end
	if cause ~= socket_error then return false, cause end
	if closed_here then notify(handler, "close", id) else notify(handler, "error", id, cause) end
	return true
end

---Connects to a server. Yields. Raises if the connection or the handshake fails.
---@param url string "ws://host[:port]/path", or "wss://..."
---@param header? table<string, any>
---@param timeout? integer hundredths of a second, to connect and then again for the handshake
---@return integer id
function websocket.connect(url, header, timeout)
	local scheme, authority, target = url:match "^(wss?)://([^/?]+)/?(.*)$"
	if not scheme then error(("invalid protocol: %q starts with neither ws:// nor wss://"):format(url), 2) end
	local endpoint = transport.endpoint(authority, scheme == "wss")
	local connection = transport.dial(endpoint, endpoint.host, timeout, function(link, id)
		local strict = websocket.strict
		local decoder = core.decoder(MAX_FROM_SERVER, handshake.ask(link, authority, "/" .. target, header, strict), strict)
		return { id = id, link = link, decoder = decoder, masks = true, addr = authority, strict = strict }
	end)
	connections[connection.id] = connection
	return connection.id
end

---Yields until a client has a message. Raises socket_error if the connection ends without a close frame.
---@param id integer
---@return string|false message false once the server has closed
---@return string? farewell the close frame: a 2-byte code and a reason
function websocket.read(id)
	local connection = checked(id)
	while true do
		local kind, payload = receive(connection)
		if kind == "close" then
			release(connection)
			return false, payload
		elseif kind ~= "ping" and kind ~= "pong" then
			return payload
		end
	end
end

---Queues a message. Raises socket_error if the connection is broken.
---@param id integer
---@param data string
---@param kind? "text"|"binary"
---@param masking_key? integer
function websocket.write(id, data, kind, masking_key)
	if kind and kind ~= "text" and kind ~= "binary" then error(("a message is text or binary, not %s"):format(kind), 2) end
	local connection = checked(id)
	if connection.strict and kind ~= "binary" and not utf8.len(data or "") then
		error("a text message must be UTF-8; send this one as binary", 2)
	end
	send(connection, kind or "text", data, masking_key)
end

---Sends a ping. Raises socket_error if the connection is broken.
---@param id integer
function websocket.ping(id) send(checked(id), "ping") end

---@param reason string
---@return string # as much as fits in a close frame, cut between characters
local function shortened(reason)
	if #reason <= MAX_CLOSE_REASON then return reason end
	return (reason:sub(1, MAX_CLOSE_REASON + 1):gsub("[^\128-\191][\128-\191]*$", "")):sub(1, MAX_CLOSE_REASON)
end

---Sends a close frame and closes, unless that has happened. Yields.
---@param id integer
---@param code? integer
---@param reason? string
function websocket.close(id, code, reason)
	local connection = connections[id]
	if not connection then return end
	local ok, cause = pcall(function() send_close(connection, code and string.pack(">I2", code) .. shortened(reason or "")) end)
	release(connection)
	if not ok then skynet.error(cause) end
end

---Says whether a connection has ended.
---@param id integer
---@return boolean
function websocket.is_close(id) return connections[id] == nil end

---Returns the peer's address.
---@param id integer
---@return string? # the address that accept was given, or the host that connect was
function websocket.addrinfo(id) return checked(id).addr end

---Returns the client's address, as a proxy states it.
---@param id integer
---@return string? # the X-Real-IP header, which only a proxy of your own makes trustworthy
function websocket.real_ip(id) return checked(id).real_ip end

return websocket
