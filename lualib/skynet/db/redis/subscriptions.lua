-- The subscriptions of a Redis Cluster client. Each is made at the master of its name's slot. Every node hears
-- all that is published, so it stays there until that connection is lost, and then goes to the slot's present master.
local skynet = require "skynet"
local core = require "skynet.db.redis.core"
local queue = require "skynet.queue"
local socket_error = require("skynet.socketchannel").error

local RETRY_TICKS = 25

---@alias redis.Subscription { command: string, name: string, watch: redis.core.Watch? } without a watch, it has to be made again

---@class redis.Subscriptions
---@field locate fun(name: string): string, redis.Options the master for a channel: its address, and how to connect
---@field on_failure fun() called when a node may be down
---@field onmessage? function
---@field package wanted table<string, redis.Subscription> by command and name
---@field package watches table<string, redis.core.Watch> by address
---@field package dialing table<string, function> a lock for each address
---@field package restoring boolean
---@field package closed boolean
local Subscriptions = {}
Subscriptions.__index = Subscriptions

---@param problem any
local function log_fault(problem) skynet.error(debug.traceback(problem)) end

---@package
---@param address string
---@param watch redis.core.Watch
function Subscriptions:listen(address, watch)
	while true do
		local ok, data, channel, pattern = pcall(watch.message, watch)
		if self.closed then return end
		if data == socket_error then break end
		if not ok then
			skynet.error(data) -- a refused subscription
		elseif self.onmessage then
			xpcall(self.onmessage, log_fault, data, channel, pattern)
		end
	end
	self.watches[address] = nil
	watch:close()
	self.on_failure()
	for _, subscription in pairs(self.wanted) do
		if subscription.watch == watch then subscription.watch = nil end
	end
	self:restore()
end

---@package
---@param address string
---@param options redis.Options
---@return redis.core.Watch
function Subscriptions:watch_at(address, options)
	self.dialing[address] = self.dialing[address] or queue()
	return self.watches[address] or self.dialing[address](function()
		if self.watches[address] then return self.watches[address] end
		local ok, watch = pcall(core.watch, options, true)
		if not ok then
			self.on_failure()
			error(watch, 0)
		end
		if self.closed then
			watch:close()
		else
			self.watches[address] = watch
			skynet.fork(self.listen, self, address, watch)
		end
		return watch
	end)
end

---Makes a subscription, unless the program has left it by the time there is a connection.
---@package
---@param key string
---@param address string
---@param options redis.Options
function Subscriptions:place(key, address, options)
	local watch, subscription = self:watch_at(address, options), self.wanted[key]
	if not subscription or subscription.watch or self.watches[address] ~= watch then return end
	subscription.watch = watch
	watch[subscription.command](watch, subscription.name)
end

---@package
---@return string[]
function Subscriptions:unplaced()
	local keys = {}
	for key, subscription in pairs(self.wanted) do
		if not subscription.watch then keys[#keys + 1] = key end
	end
	return keys
end

---Tries a node that is down only once, however many subscriptions wait for it.
---@package
---@param keys string[]
function Subscriptions:place_all(keys)
	local down = {}
	for _, key in ipairs(keys) do
		local subscription = self.wanted[key]
		if subscription then
			local address, options = self.locate(subscription.name)
			down[address] = down[address] or not pcall(self.place, self, key, address, options)
		end
	end
end

---Starts a task that ends once every subscription is made.
---@package
function Subscriptions:restore()
	if self.restoring then return end
	self.restoring = true
	skynet.fork(function()
		repeat
			pcall(self.place_all, self, self:unplaced()) -- no node may answer yet
			skynet.sleep(RETRY_TICKS)
		until not self:unplaced()[1]
		self.restoring = false
	end)
end

---If it raises because the node is down, the subscription is still made once that is possible.
---@param command "subscribe"|"psubscribe"
---@param name string
function Subscriptions:add(command, name)
	local key = command .. " " .. name
	self.wanted[key] = self.wanted[key] or { command = command, name = name }
	local subscription = self.wanted[key]
	local watch = subscription.watch
	if watch then return watch[command](watch, name) end -- it may have been refused
	local ok, problem = pcall(function() self:place(key, self.locate(name)) end)
	if not subscription.watch then self:restore() end
	if not ok then error(problem, 0) end
end

---@param command "unsubscribe"|"punsubscribe"
---@param name string
function Subscriptions:remove(command, name)
	local key = command:gsub("un", "") .. " " .. name
	local watch = self.wanted[key] and self.wanted[key].watch
	self.wanted[key] = nil
	if watch then pcall(watch[command], watch, name) end -- a lost connection has no subscriptions
end

function Subscriptions:close()
	self.closed, self.wanted = true, {}
	for _, watch in pairs(self.watches) do watch:close() end
end

---@param locate fun(name: string): string, redis.Options
---@param on_failure fun()
---@param onmessage? function
---@return redis.Subscriptions
return function(locate, on_failure, onmessage)
	return setmetatable({
		locate = locate, on_failure = on_failure, onmessage = onmessage,
		wanted = {}, watches = {}, dialing = {}, restoring = false, closed = false,
	}, Subscriptions)
end
