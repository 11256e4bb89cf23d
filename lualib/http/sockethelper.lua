-- Sockets as the read and write functions that the http modules take.
local skynet = require "skynet"
local socket = require "skynet.socket"

---@alias http.Read fun(size?: integer): string exactly size bytes, or else whatever has come; yields, and raises at the end
---@alias http.Write fun(data: string)

local sockethelper = { readall = socket.readall, close = socket.close, shutdown = socket.shutdown }

---The one value that every failure of a socket raises. Calling it sets the detail that tostring shows.
local socket_error = setmetatable({}, {
	__call = function(self, detail)
		self.err_info = "[Socket Error] : " .. tostring(detail)
		return self
	end,
	__tostring = function(self) return self.err_info or "[Socket Error]" end,
})
sockethelper.socket_error = socket_error

---@param fd integer
---@param early? string bytes that were already read from the socket
---@return http.Read
function sockethelper.readfunc(fd, early)
	local function read(size)
		return not socket.invalid(fd) and socket.read(fd, size) or error(socket_error("read failed fd = " .. fd))
	end
	if not early then return read end
	return function(size)
		if early == "" then return read(size) end
		local data = early:sub(1, size)
		early = early:sub(#data + 1)
		return size and size > #data and data .. read(size - #data) or data
	end
end

---@param fd integer
---@return http.Write
function sockethelper.writefunc(fd)
	return function(data)
		if not socket.write(fd, data) then error(socket_error("write failed fd = " .. fd)) end
	end
end

---Shuts the socket down when the time is up, which ends any wait on it.
---@param fd integer
---@param ticks integer?
---@return fun(): boolean cancel returns whether the time was up
function sockethelper.deadline(fd, ticks)
	local expired = false
	local timer = ticks and skynet.timeout(ticks, function()
		expired = true
		socket.shutdown(fd)
	end)
	return function()
		if timer and not expired then skynet.killthread(timer) end
		timer = nil
		return expired
	end
end

---Yields. Raises socket_error if it fails.
---@param host string
---@param port integer
---@param timeout? integer hundredths of a second
---@return integer fd
function sockethelper.connect(host, port, timeout)
	local fd = socket._connect(host, port)
	local cancel = sockethelper.deadline(fd, timeout)
	local ok, reason = socket._opened(fd)
	if cancel() then
		socket.close(fd)
		ok, reason = false, "timed out"
	end
	if ok then return fd end
	error(socket_error(("connect failed host = %s port = %s timeout = %s err = %s"):format(host, port, timeout, reason)))
end

return sockethelper
