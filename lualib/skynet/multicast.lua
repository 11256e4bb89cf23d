-- Channels that deliver each publication to all their subscribers, who share its bytes.
local skynet = require "skynet"
local as_message = require("skynet.multicast.core").message

local HARBORS = 256

---@class multicast.Options
---@field channel? integer an existing channel; without it, a new one is made
---@field dispatch? fun(channel: multicast.Channel, source: integer, ...: any) runs as a new task for each publication
---@field pack? fun(...: any): (skynet.Message|string), integer?
---@field unpack? fun(msg: skynet.Message, sz: integer): ...

---@class multicast.Channel
---@field channel integer? the id to give other services; nil once deleted
---@field package options multicast.Options
local Channel = {}
Channel.__index = Channel

---@type table<integer, multicast.Channel>
local subscribed = {}
local own_harbor = skynet.harbor(skynet.self())
local own_keeper

---Returns the multicastd of the harbor that made a channel. Yields the first time.
---@param id integer
---@return skynet.Address
local function keeper_of(id)
	if id % HARBORS ~= own_harbor then return "MULTICAST" .. id % HARBORS end
	own_keeper = own_keeper or skynet.uniqueservice "multicastd"
	return own_keeper
end

---@param channel multicast.Channel
---@return integer
local function id_of(channel) return channel.channel or error("the multicast channel has been deleted", 3) end

---Sends values to every subscriber, and yields until each has them in its mailbox. Raises once this object has deleted the
---channel.
---@param ... any
function Channel:publish(...)
	local id = id_of(self)
	local bytes = skynet.tostring((self.options.pack or skynet.pack)(...))
	skynet.call(keeper_of(id), "lua", "publish", id, bytes)
end

---Begins to receive publications. Yields. A service has one subscription to a channel, held by the object that asked last, and it
---ends when that object is collected.
function Channel:subscribe()
	local id = id_of(self)
	if subscribed[id] == self then return end
	local keeper = keeper_of(id)
	subscribed[id] = self
	skynet.call(keeper, "lua", "subscribe", id)
end

---Ends the subscription. Publications that are already on their way are dropped too.
function Channel:unsubscribe()
	local id = self.channel
	if not id or subscribed[id] ~= self then return end
	subscribed[id] = nil
	skynet.send(keeper_of(id), "lua", "unsubscribe", id)
end

---Ends the channel for all services.
function Channel:delete()
	local id = id_of(self)
	self.channel, subscribed[id] = nil, nil
	skynet.send(keeper_of(id), "lua", "delete", id)
end

Channel.__gc = Channel.unsubscribe

---@return string
function Channel:__tostring() return self.channel and ("[Multicast:%x]"):format(self.channel) or "[Multicast:deleted]" end

skynet.register_protocol {
	name = "multicast",
	id = skynet.PTYPE_MULTICAST,
	unpack = skynet.unpack,
	dispatch = function(_, source, id, bytes)
		local channel = subscribed[id]
		if not channel then return end
		local dispatch = channel.options.dispatch or error(tostring(channel) .. " has no dispatch function", 0)
		dispatch(channel, source, (channel.options.unpack or skynet.unpack)(as_message(bytes)))
	end,
}

---@class skynet.multicast
local multicast = {}

---Makes a channel, or an object for one that exists. Yields.
---@param options? multicast.Options
---@return multicast.Channel
function multicast.new(options)
	options = options or {}
	local id = options.channel or skynet.call(keeper_of(own_harbor), "lua", "new")
	return setmetatable({ channel = id, options = { dispatch = options.dispatch, pack = options.pack, unpack = options.unpack } }, Channel)
end

return multicast
