-- A Redis client. Any method of a connection is the command of that name, and yields until its reply.
local core = require "skynet.db.redis.core"

---@class redis.Options
---@field host? string
---@field port? integer
---@field username? string
---@field auth? string|string[] the password, or a user and a password
---@field db? integer
---@field tls? true|db.TLS
---@field overload? fun(overloaded: boolean) told when requests pile up, and when they are done

---@class redis.Connection
---@field [1] redis.core.Connection
---@field [string] fun(self: redis.Connection, ...: any): any takes the arguments, or one list of them; raises an error reply
local Connection = {}
local connection_metatable = { __index = Connection }

---@param ok boolean
---@param reply any
---@return any
local function checked(ok, reply)
	if not ok then error(reply, 2) end
	return reply
end

setmetatable(Connection, { __index = function(_, name)
	local command = name:upper()
	Connection[name] = function(self, ...) return checked(self[1]:call(command, ...)) end
	return Connection[name]
end })

---Says whether a key exists, or any of a list.
---@param key string|string[]
---@return boolean
function Connection:exists(key) return checked(self[1]:call("EXISTS", key)) ~= 0 end

---Says whether a set has a member.
---@param key string
---@param member any
---@return boolean
function Connection:sismember(key, member) return checked(self[1]:call("SISMEMBER", key, member)) ~= 0 end

---Sends commands together, with none of another task between them. Raises for an empty list, and without outcomes if the last
---reply is an error.
---@param commands any[][] each is a name and its arguments
---@param outcomes? table gets { ok = boolean, out = reply } for each command
---@return any # outcomes if given, and else the last reply
function Connection:pipeline(commands, outcomes)
	if not commands or #commands == 0 then error("pipeline is null", 2) end
	local got = self[1]:pipeline(commands)
	if outcomes then return table.move(got, 1, #got, #outcomes + 1, outcomes) end
	return checked(got[#got].ok, got[#got].out)
end

---Closes the connection. Requests that still wait raise.
function Connection:disconnect() self[1]:close() end

---@class redis.Watch
---@field [1] redis.core.Watch
local Watch = {}
Watch.__index = Watch

---Subscribes to channels.
---@param ... string channels
function Watch:subscribe(...) self[1]:subscribe(...) end

---Subscribes to the channels that match patterns.
---@param ... string patterns
function Watch:psubscribe(...) self[1]:psubscribe(...) end

---Undoes subscribe.
---@param ... string
function Watch:unsubscribe(...) self[1]:unsubscribe(...) end

---Undoes psubscribe.
---@param ... string
function Watch:punsubscribe(...) self[1]:punsubscribe(...) end

---Yields until a message comes. Raises for a subscription that was refused,
---and if the connection breaks meanwhile; the subscriptions then come back by themselves.
---@return string data
---@return string channel
---@return string? pattern
function Watch:message() return self[1]:message() end

---Closes the connection.
function Watch:disconnect() self[1]:close() end

---@class skynet.db.redis
local redis = {}

---Connects. Yields, and raises if it cannot connect or log in.
---@param options redis.Options
---@return redis.Connection
function redis.connect(options) return setmetatable({ core.connect(options) }, connection_metatable) end

---As connect, for a connection that subscribes to channels.
---@param options redis.Options
---@return redis.Watch
function redis.watch(options) return setmetatable({ core.watch(options) }, Watch) end

return redis
