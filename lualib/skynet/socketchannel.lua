-- Requests and replies over a connection that is made when needed, and made again after it breaks.
local Link = require "skynet.socketchannel.link"
local core = require "luanet.core"
local driver = require "skynet.socketdriver"
local skynet = require "skynet"
local socket = require "skynet.socket"

-- The pause between attempts to connect grows by the first, up to the second.
local RETRY_STEP <const>, LONGEST_RETRY <const> = 100, 1000

---@alias skynet.ChannelReply fun(sock: skynet.ChannelSocket): ok: boolean, value: any, more: boolean?
---@alias skynet.ChannelSessionReply fun(sock: skynet.ChannelSocket): session: any, ok: boolean, value: any, more: boolean?
---@alias skynet.ChannelAddress string|{ host: string, port: integer }

---@class skynet.ChannelOptions
---@field host string
---@field port? integer
---@field backup? skynet.ChannelAddress[] tried in turn when the host fails
---@field auth? fun(channel: skynet.Channel) runs on each new connection, before any other request
---@field response? skynet.ChannelSessionReply without it, replies are matched to requests by their order
---@field nodelay? boolean
---@field overload? fun(overloaded: boolean) told when 1 MiB of writes is queued, and when they have gone
---@field socket_read? fun(sock: skynet.ChannelSocket, size: integer?): string
---@field socket_readline? fun(sock: skynet.ChannelSocket, separator: string?): string

---The fields that start with two underscores have skynet's names, since drivers read them.
---@class skynet.Channel
---@field __host string
---@field __port integer?
---@field __backup skynet.ChannelAddress[]?
---@field __closed boolean
---@field __sock skynet.ChannelSocket|false
---@field package options skynet.ChannelOptions
---@field package link skynet.ChannelLink?
---@field package connector thread? the task that connects and runs auth
---@field package queued table[] the tokens of the tasks that wait for it
---@field package redirected boolean?
---@field package overloaded boolean?
local Channel = {}
Channel.__index = Channel

---@class skynet.socketchannel
---@field error table the one value that a failed connection raises
local socketchannel = { error = Link.error }

---Makes a channel, which connects at its first use. Raises without a host.
---@param options skynet.ChannelOptions
---@return skynet.Channel
function socketchannel.channel(options)
	if not options.host then error("a socketchannel needs a host", 2) end
	-- Callers reuse the table for other channels.
	local own = {}
	for key, value in pairs(options) do own[key] = value end
	return setmetatable({
		__host = options.host, __port = options.port, __backup = options.backup, __closed = false, __sock = false,
		options = own, queued = {},
	}, Channel)
end

---@param self skynet.Channel
local function disconnect(self)
	if self.link then self.link:drop() end
	self.link, self.__sock = nil, false
end

---@param self skynet.Channel
---@param overloaded boolean
local function report_load(self, overloaded)
	if overloaded == (self.overloaded or false) then return end
	self.overloaded = overloaded
	self.options.overload(overloaded)
end

---@param self skynet.Channel
---@param host string
---@param port integer?
---@return any failure nil once the channel is connected and auth has passed
local function connect_to(self, host, port)
	local options = self.options
	local id, reason = socket.open(host, port)
	if not id then return reason end
	if self.__closed then
		socket.close(id)
		return "the channel was closed"
	end
	self.link = Link.new(id, options)
	self.__host, self.__port, self.__sock = host, port, self.link.sock
	if options.nodelay then driver.nodelay(id) end
	if options.overload then
		skynet.fork(report_load, self, false)
		socket.warning(id, function(_, kilobytes) report_load(self, kilobytes > 0) end)
	end
	if not options.auth then return nil end
	self.redirected = false
	local ok, cause = pcall(options.auth, self)
	if ok and self.redirected then return connect_to(self, self.__host, self.__port) end
	if ok then return nil end
	disconnect(self)
	if cause ~= Link.error then skynet.error("socket: auth failed", cause) end
	return cause or "auth failed"
end

---Reads the backups anew after each failure, because auth may learn of more.
---@param self skynet.Channel
---@return any failure
local function connect_to_any(self)
	local tried, failure = {}, connect_to(self, self.__host, self.__port)
	local function next_backup()
		for _, backup in ipairs(self.__backup or {}) do
			local host, port = backup, self.__port
			if type(backup) == "table" then host, port = backup.host, backup.port end
			local key = ("%s:%s"):format(host, port)
			if not tried[key] then
				tried[key] = true
				return host, port
			end
		end
	end
	while failure and not self.__closed do
		local host, port = next_backup()
		if not host then break end
		skynet.error("socket: connect to backup host", host, port)
		failure = connect_to(self, host --[[@as string]], port)
	end
	return failure
end

---@param self skynet.Channel
---@param once boolean?
---@return any failure
local function act_as_connector(self, once)
	self.connector = coroutine.running()
	local _ <close> = setmetatable({}, { __close = function()
		local queued = self.queued
		self.connector, self.queued = nil, {}
		for _, token in ipairs(queued) do skynet.wakeup(token) end
	end })
	if self.link then self.link:retire() end
	self.link, self.__sock = nil, false
	local failure, pause = connect_to_any(self), 0
	while failure and not once and not self.__closed do
		skynet.error("socket: connect", self.__host, self.__port, failure)
		skynet.sleep(pause)
		pause = math.min(pause + RETRY_STEP, LONGEST_RETRY)
		if not self.__closed then failure = connect_to_any(self) end
	end
	return failure
end

---@param self skynet.Channel
---@param once boolean?
---@return skynet.ChannelLink? # nil if the channel is closed
local function connected(self, once)
	local link, failure = self.link, nil
	local in_auth = self.connector == coroutine.running()
	if link and (in_auth or not self.connector) and link:usable() then return link end
	if in_auth then error(Link.error) end
	if self.__closed then return nil end
	if self.connector then
		local token = {}
		table.insert(self.queued, token)
		core.wait_busy(token)
	else
		failure = act_as_connector(self, once)
	end
	link = self.link
	if self.__closed then return nil end
	if link and not link.broken and not self.connector then return link end
	skynet.error("Connect failed", failure, self.__host, self.__port)
	error(Link.error)
end

---@param self skynet.Channel
---@param once boolean?
---@return skynet.ChannelLink
local function must_connect(self, once)
	return connected(self, once) or error(("assertion failed! The channel to %s is closed"):format(self.__host), 3)
end

---Connects now, even after close. Yields.
---@param once? boolean raise socketchannel.error after one failure, rather than keep trying
---@return boolean # false if the channel was closed meanwhile
function Channel:connect(once)
	self.__closed = false
	return connected(self, once) ~= nil
end

---Sends a request, never twice, and yields until its reply. Raises socketchannel.error if the connection fails.
---@param request string|string[]
---@param expected? any a reply function, or the session; nil waits for no reply
---@param parts? string[] the rest of a large request, which smaller ones may overtake
---@return any # a list if the reply came in parts
function Channel:request(request, expected, parts)
	local link = must_connect(self, true)
	local id, write = link.sock[1], parts and socket.lwrite or socket.write
	local written = write(id, request)
	if parts then
		for _, part in ipairs(parts) do written = written and write(id, part) end
	end
	if not written then
		link:drop()
		error(Link.error)
	end
	if expected ~= nil then return link:await(expected, core.wait_busy) end
end

---Yields until a reply that needs no request has come; an orderly stop does not wait for it. Keeps trying to connect.
---@param expected any a reply function, or the session
---@return any
function Channel:response(expected) return must_connect(self):await(expected, core.wait_idle) end

---Fails the requests that wait, and refuses more until connect is called.
function Channel:close()
	self.__closed = true
	disconnect(self)
end

Channel.__gc = Channel.close

---Drops the connection. The next one goes to the new address.
---@param host string
---@param port? integer
function Channel:changehost(host, port)
	self.__host, self.__port, self.redirected = host, port or self.__port, true
	disconnect(self)
end

---Replaces the addresses to try when the host fails.
---@param backup skynet.ChannelAddress[]
function Channel:changebackup(backup) self.__backup = backup end

return socketchannel
