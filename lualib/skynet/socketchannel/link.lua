-- One connection of a socketchannel, with the requests that wait on it. Once broken, it stays so.
local skynet = require "skynet"
local socket = require "skynet.socket"

---@class skynet.ChannelWaiter
---@field read? skynet.ChannelReply in order mode
---@field parts? any[]
---@field done? boolean
---@field ok? boolean
---@field value? any

---@class skynet.ChannelLink
---@field sock skynet.ChannelSocket
---@field broken? boolean
---@field package read_any? skynet.ChannelSessionReply in session mode
---@field package waiters table<any, skynet.ChannelWaiter?> by session, or by place in the order
---@field package sent integer
---@field package answered integer
local Link = {}
Link.__index = Link

Link.error = setmetatable({}, { __tostring = function() return "[Error: socket]" end })

---What a reply function reads from. Its methods raise socketchannel.error when the connection ends.
---@class skynet.ChannelSocket
---@field [1] integer the socket's id
local Socket = {}
Socket.__index = Socket

---Yields until size bytes have come, or any if there is no size.
---@param size? integer
---@return string
function Socket:read(size) return socket.read(self[1], size) or error(Link.error) end

---Yields until a whole line has come, and returns it without the separator.
---@param separator? string
---@return string
function Socket:readline(separator) return socket.readline(self[1], separator) or error(Link.error) end

---@param waiter skynet.ChannelWaiter
---@param ok boolean?
---@param value any
---@param more boolean? the value is one part of a reply
---@return boolean complete
local function deliver(waiter, ok, value, more)
	if ok and (more or waiter.parts) then
		waiter.parts = waiter.parts or {}
		table.insert(waiter.parts, value)
		if more then return false end
		value = waiter.parts
	end
	waiter.done, waiter.ok, waiter.value = true, ok, value
	skynet.wakeup(waiter)
	return true
end

---Fails every request that waits, and closes the connection. Does not yield.
---@param cause? any what they raise
function Link:drop(cause)
	if self.broken then return end
	self.broken = true
	for _, waiter in pairs(self.waiters) do deliver(waiter, false, cause or Link.error) end
	self.waiters = {}
	local id = self.sock[1]
	socket.abandon(id)
	socket.close_fd(id)
end

---@param self skynet.ChannelLink
local function read_in_order(self)
	while not self.broken and self.answered < self.sent do
		local place = self.answered + 1
		local waiter = self.waiters[place] --[[@as skynet.ChannelWaiter]]
		local ok, value, more = waiter.read(self.sock)
		if not self.broken and deliver(waiter, ok, value, more) then self.answered, self.waiters[place] = place, nil end
	end
end

---@param self skynet.ChannelLink
local function read_by_session(self)
	while not self.broken do
		local session, ok, value, more = self.read_any(self.sock)
		if not session then return self:drop() end
		local waiter = self.waiters[session]
		if not waiter then
			skynet.error("socket: unknown session :", session)
		elseif deliver(waiter, ok, value, more) then
			self.waiters[session] = nil
		end
	end
end

---@param self skynet.ChannelLink
---@param reader fun(self: skynet.ChannelLink)
local function run_reader(self, reader)
	local ok, cause = pcall(reader, self)
	if not ok then self:drop(cause) end
end

---@param id integer a socket that has just connected
---@param options skynet.ChannelOptions
---@return skynet.ChannelLink
function Link.new(id, options)
	local sock = setmetatable({ id, read = options.socket_read, readline = options.socket_readline }, Socket)
	local self = setmetatable({ sock = sock, read_any = options.response, waiters = {}, sent = 0, answered = 0 }, Link)
	if self.read_any then
		skynet.fork(run_reader, self, read_by_session)
	else
		-- While a request waits, its reader finds the end after the replies that came before it.
		socket.onclose(id, function()
			if self.answered == self.sent then self:drop() end
		end)
	end
	return self
end

---Whether a request sent now could be answered.
---@return boolean
function Link:usable() return not self.broken and socket.disconnected(self.sock[1]) == false end

---Closes the link as soon as the replies that have arrived are read.
function Link:retire()
	if self.answered == self.sent and not self.read_any then return self:drop() end
	skynet.fork(self.drop, self)
end

---Yields until the reply has come, and raises if it is a failure.
---@param expected any a reply function, or a session
---@param wait fun(token: any)
---@return any
function Link:await(expected, wait)
	local waiter = {}
	if self.read_any then
		if self.waiters[expected] then error(("session %s is already waiting for a reply"):format(expected), 3) end
		self.waiters[expected] = waiter
	else
		if self.answered == self.sent then skynet.fork(run_reader, self, read_in_order) end
		waiter.read, self.sent = expected, self.sent + 1
		self.waiters[self.sent] = waiter
	end
	repeat wait(waiter) until waiter.done
	if not waiter.ok then error(waiter.value or "assertion failed!", 0) end
	return waiter.value
end

return Link
