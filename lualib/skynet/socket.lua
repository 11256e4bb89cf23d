-- Sockets that a task can wait on. Reads and writes are Go; types/socket.lua describes them.
local skynet = require "skynet"

---@class skynet.socket
local socket = require "skynet.socket.base"

local CLOSED, ACCEPTED, DATAGRAM, BACKLOG = socket._kinds()

---@alias skynet.socket.OnAccept fun(id: integer, address: string)
---@alias skynet.socket.OnDatagram fun(data: string, sender: string)

---@type table<integer, function?>, table<integer, function?>, table<integer, function?>
local on_input, on_close, on_backlog = {}, {}, {}

---@param id integer
---@param kilobytes integer
local function warn_of_backlog(id, kilobytes)
	skynet.error(("WARNING: %d K bytes need to send out (fd = %d)"):format(kilobytes, id))
end

skynet.register_protocol {
	name = "socket",
	id = skynet.PTYPE_SOCKET,
	unpack = socket._unpack,
	-- Only the events that may have a callback get here.
	dispatch = function(_, _, kind, id, n, data, sender)
		local callback = on_input[id]
		if kind == ACCEPTED then
			if callback then return callback(n, data) end
			socket.close_fd(n)
		elseif kind == DATAGRAM then
			if callback then return callback(skynet.tostring(data, n), sender) end
			skynet.error("socket: drop udp package from " .. id)
		elseif kind == CLOSED then
			callback, on_close[id] = on_close[id], nil
			if callback then return callback(id) end
		elseif kind == BACKLOG and not socket.invalid(id) then
			return (on_backlog[id] or warn_of_backlog)(id, n)
		end
	end,
}
socket._intercept()

---@param id integer
---@return integer? id
---@return string? reason
local function once_open(id)
	local ok, reason = socket._opened(id)
	if ok then return id end
	on_input[id] = nil
	return nil, reason
end

---Connects, and yields until that is done. Raises for a port outside 1 to 65535.
---@param host string a name, an address, or "host:port"
---@param port? integer
---@return integer? id
---@return string? reason
function socket.open(host, port) return once_open(socket._connect(host, port)) end

---Reads and writes a standard file as a socket. Yields. Raises for any other.
---@param descriptor 0|1|2
---@return integer? id
function socket.bind(descriptor) return once_open(socket._bind(descriptor)) end

---Is socket.bind(0).
---@return integer? id
function socket.stdin() return socket.bind(0) end

---Binds a port, or raises. Nobody is accepted before socket.start. Yields.
---@param host string
---@param port? integer 0 picks a free one
---@param _backlog? integer ignored: the system's largest is used
---@return integer id
---@return string address
---@return integer port
function socket.listen(host, port, _backlog)
	local id = socket._listen(host, port)
	local _, address, bound = socket._opened(id)
	return id, address, bound
end

---Makes this service the owner of a connection or a listener. Yields. Raises if this service has started it already.
---@param id integer
---@param on_accept? skynet.socket.OnAccept for a listener; runs as a new task for each client
---@return integer? id
---@return string? reason
function socket.start(id, on_accept)
	socket._start(id, on_accept)
	on_input[id] = on_accept
	return once_open(id)
end

---Frees the id. What is queued still goes out. Does nothing unless this service holds the id. Yields.
---@param id integer
function socket.close(id)
	if socket.invalid(id) then return end
	socket._close(id)
	on_input[id], on_backlog[id] = nil, nil
end

---Forgets the id and its unread input, so that another service can start it.
---@param id integer
function socket.abandon(id)
	if socket.invalid(id) then return end
	socket._abandon(id)
	on_input[id], on_close[id], on_backlog[id] = nil, nil, nil
end

---Sets what is told of a connection's end.
---@param id integer
---@param callback? fun(id: integer) runs once, when the input ends
function socket.onclose(id, callback) on_close[id] = callback end

---Sets what is told when a peer reads too slowly. Raises unless this service holds the id.
---@param id integer
---@param callback? fun(id: integer, kilobytes: integer) runs at 1 MiB of queued writes, at each doubling, and with 0 once they have gone
function socket.warning(id, callback)
	if socket.invalid(id) then error(("socket %s is not held by this service"):format(id), 2) end
	on_backlog[id] = callback
end

---@param id integer
---@param callback? skynet.socket.OnDatagram
---@return integer id
local function receive_with(id, callback)
	on_input[id] = callback or on_input[id]
	return id
end

---Opens a UDP socket, on any port unless one is given. Raises if it cannot.
---@param callback? skynet.socket.OnDatagram
---@param host? string
---@param port? integer
---@return integer id
function socket.udp(callback, host, port) return receive_with(socket._udp(host, port), callback) end

---Opens a UDP socket on that address. Raises if it cannot.
---@param host string
---@param port integer
---@param callback skynet.socket.OnDatagram
---@return integer id
function socket.udp_listen(host, port, callback) return receive_with(socket._udp_listen(host, port), callback) end

---Opens a UDP socket whose writes go to that peer. Raises if it cannot.
---@param host string
---@param port integer
---@param callback? skynet.socket.OnDatagram
---@return integer id
function socket.udp_dial(host, port, callback) return receive_with(socket._udp_dial(host, port), callback) end

---Sets where the writes of a UDP socket go. Raises unless the id is one.
---@param id integer
---@param host string
---@param port integer
---@param callback? skynet.socket.OnDatagram
function socket.udp_connect(id, host, port, callback)
	socket._udp_connect(id, host, port)
	receive_with(id, callback)
end

return socket
