-- Sockets as the read and write functions that the http modules take.
local deadline = require "http.deadline"
local leftover = require "http.leftover"
local skynet = require "skynet"
local socket = require "skynet.socket"

---@alias http.Read fun(size?: integer, unused?: string): any exactly size bytes, or else whatever has come; yields, and raises at the end
---@alias http.Write fun(data: string)

---@class http.sockethelper
local sockethelper = { readall = socket.readall, close = socket.close, shutdown = socket.shutdown, deadline = deadline }

---The one value that every failure of a socket raises. Calling it sets the detail that tostring shows.
---@type table
local socket_error = setmetatable({}, {
	__call = function(self, detail)
		self.err_info = "[Socket Error] : " .. tostring(detail)
		return self
	end,
	__tostring = function(self) return self.err_info or "[Socket Error]" end,
})
sockethelper.socket_error = socket_error

---Makes a function that reads a socket, and raises socket_error at its end.
---@param fd integer
---@param early? string bytes that were already read from the socket
---@return http.Read
function sockethelper.readfunc(fd, early)
	local function read(size, unused)
		if size == leftover then
			if socket._unread then socket._unread(fd, unused --[[@as string]]) end
			return socket._unread ~= nil
		end
		return not socket.invalid(fd) and socket.read(fd, size) or error(socket_error("read failed fd = " .. fd))
	end
	if not early then return read end
	return function(size, unused)
		if early == "" then return read(size, unused) end
		if size == leftover then return false end
		local data = early:sub(1, size)
		early = early:sub(#data + 1)
		return size and size > #data and data .. read(size - #data) or data
	end
end

---Makes a function that writes to a socket, and raises socket_error if it is closed.
---@param fd integer
---@return http.Write
function sockethelper.writefunc(fd)
	return function(data)
		if not socket.write(fd, data) then error(socket_error("write failed fd = " .. fd)) end
	end
end

---@param host string
---@param port integer
---@param timeout integer?
---@return integer? fd
---@return string? reason
local function open(host, port, timeout)
	local fd = socket._connect(host, port)
	local cancel = deadline(fd, timeout)
	local ok, reason = socket._opened(fd)
	if not cancel() then return ok and fd or nil, reason end
	socket.close(fd)
	return nil, "timed out"
end

---open for a project's copy of skynet's socket.lua, in which a connect cannot be given up.
---@param host string
---@param port integer
---@param timeout integer?
---@return integer? fd
---@return string? reason
local function open_through_copy(host, port, timeout)
	if not timeout then return socket.open(host, port) end
	local attempt = { reason = "timed out", awaited = true }
	skynet.fork(function()
		attempt.fd, attempt.reason = socket.open(host, port)
		if attempt.awaited then skynet.wakeup(attempt) elseif attempt.fd then socket.close(attempt.fd) end
	end)
	skynet.sleep(timeout, attempt)
	attempt.awaited = false
	return attempt.fd, attempt.reason
end

---Connects. Yields. Raises socket_error if it fails.
---@param host string
---@param port integer
---@param timeout? integer hundredths of a second
---@return integer fd
function sockethelper.connect(host, port, timeout)
	local fd, reason = (socket._connect and open or open_through_copy)(host, port, timeout)
	if fd then return fd end
	error(socket_error(("connect failed host = %s port = %s timeout = %s err = %s"):format(host, port, timeout, reason)))
end

return sockethelper
