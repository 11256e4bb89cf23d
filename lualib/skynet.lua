-- The per-message functions are Go; types/skynet.lua describes them. Every service loads this file, so it stays small.
---@class skynet
local skynet = require "skynet.base"

---@class skynet.Protocol
---@field name string
---@field id integer 0 to 255
---@field pack? fun(...: any): (skynet.Message|string), integer? for sending
---@field unpack? fun(msg: skynet.Message, sz: integer): ... for receiving
---@field dispatch? fun(session: integer, source: integer, ...: any): any runs as a new task for each message

---@type table<string|integer, skynet.Protocol>
local protocols = {}
skynet._proto = protocols

---Adds a kind of message to this service. Raises if the name or the id is taken.
---@param class skynet.Protocol
function skynet.register_protocol(class)
	local name, id = class.name, class.id
	if type(name) ~= "string" or type(id) ~= "number" then error("a protocol needs a string name and a number id", 2) end
	local taken = protocols[name] or protocols[id]
	if taken then error(("protocol '%s' (id %d) is already registered"):format(taken.name, taken.id), 2) end
	skynet._add_protocol(class, name, id)
	protocols[name], protocols[id] = class, class
end

---Sets the handler of a protocol, or only returns it. Each message runs it as a new task. Raises if the protocol is not
---registered.
---@param name string|integer
---@param handler? fun(session: integer, source: integer, ...: any): ...
---@return function? previous
function skynet.dispatch(name, handler)
	local class = protocols[name]
	local previous = class and class.dispatch
	if handler then
		if not class then error(("protocol '%s' is not registered"):format(name), 2) end
		class.dispatch = handler
	end
	return previous
end

---Starts a service and yields until its start function returns. Raises if that fails.
---@param name string
---@param ... string|number arrive as strings, split at spaces
---@return integer # nil if the service exits while it starts
function skynet.newservice(name, ...)
	return skynet.call(".launcher", "lua", "LAUNCH", "snlua", name, ...)
end

---Returns the node's one service of that name, and starts it if need be. Yields. Raises if it fails to start.
---@param name string|true true and then the name asks for one service across all harbors
---@param ... string|number
---@return integer
function skynet.uniqueservice(name, ...)
	if name == true then return assert(skynet.call(".service", "lua", "GLAUNCH", ...)) end
	return assert(skynet.call(".service", "lua", "LAUNCH", name, ...))
end

---Yields until someone has started the unique service. Raises if that fails to start.
---@param name string|true
---@param ... string
---@return integer
function skynet.queryservice(name, ...)
	if name == true then return assert(skynet.call(".service", "lua", "GQUERY", ...)) end
	return assert(skynet.call(".service", "lua", "QUERY", name, ...))
end

---Begins a set of calls that are sent together.
---@param first? skynet.Call
---@return skynet.Request
function skynet.request(first) return require("skynet.request")(first) end

---Counts the messages that wait for this service.
---@return integer
function skynet.mqlen() return skynet.stat "mqlen" end

---Says whether the monitor has warned of a long handler here since the last call.
---@return boolean
function skynet.endless() return skynet.stat "endless" == 1 end

---Sets what the debug command INFO answers.
---@param describe fun(...: any): ...
function skynet.info_func(describe) require("skynet.debug").info = describe end

---Groups the waiting tasks by where they wait.
---@return table<string, string> # the tracebacks of waiting tasks, each once, under their count and sessions
function skynet.uniqtask() return require("skynet.debug").group_tasks() end

---skynet.rawcall as a step of the trace with that tag.
---@param tag string
---@param address skynet.Address
---@param ... any protocol, msg and sz
---@return skynet.Message msg
---@return integer sz
function skynet.tracecall(tag, address, ...)
	skynet.tracelog(tag, "tracecall begin")
	require("luanet.core").redirect(address, 0, skynet.PTYPE_TRACE, 0, tag)
	local msg, sz = skynet.rawcall(address, ...)
	skynet.tracelog(tag, "tracecall end")
	return msg, sz
end

---Is Lua's pcall.
---@type fun(f: function, ...: any): boolean, ...
skynet.pcall = pcall

skynet.register_protocol { name = "lua", id = skynet.PTYPE_LUA, pack = skynet.pack, unpack = skynet.unpack }
skynet.register_protocol { name = "response", id = skynet.PTYPE_RESPONSE }
skynet.register_protocol { name = "error", id = skynet.PTYPE_ERROR }
skynet.register_protocol {
	name = "debug",
	id = skynet.PTYPE_DEBUG,
	pack = skynet.pack,
	unpack = skynet.unpack,
	dispatch = function(_, _, ...) return require("skynet.debug").dispatch(...) end,
}

return skynet
