-- Adds to the skynet module what few services need: names, launching and killing.
local core = require "luanet.core"

---@class skynet
local skynet = require "skynet"

local LONGEST_GLOBAL_NAME = 15

---Starts a service without the launcher, and does not wait for it.
---@param ... string|number "snlua", the name and the arguments; they are joined and split at spaces
---@return integer? handle
---@return string? reason
function skynet.launch(...)
	local words = {}
	for word in table.concat({ ... }, " "):gmatch("%S+") do words[#words + 1] = word end
	local handle, reason
	if words[1] == "snlua" then handle, reason = core.launch(words[2] or "", table.unpack(words, 3)) end
	if handle then return handle end
	reason = reason or ("'%s' is a C service, and luanet runs Lua and Go services"):format(words[1])
	skynet.error("FAILED launch " .. table.concat(words, " ") .. ": " .. reason)
	return nil, reason
end

---Ends a service and the handler that it is running. A service that kills itself runs on until it suspends.
---@param address skynet.Address
function skynet.kill(address) core.kill(address) end

---Ends the node at once, with status 0. luanet.stop is the orderly way.
function skynet.abort() core.abort(0) end

---Gives a service a name. The first binding of a name wins. Raises if the name would read as an address, or is global and longer
---than 15 bytes.
---@param name string ".name" on this node; without the dot, on all harbors
---@param handle integer
function skynet.name(name, handle)
	local mark = name:sub(1, 1)
	if mark == "." then
		core.bind(name, handle)
	elseif mark == ":" or tonumber(name) then
		error(("the name '%s' would read as an address"):format(name), 2)
	elseif #name > LONGEST_GLOBAL_NAME then
		error(("the global name '%s' is longer than %d bytes"):format(name, LONGEST_GLOBAL_NAME), 2)
	else
		require("skynet.harbor").globalname(name, handle)
	end
end

---Gives this service a name. Raises as skynet.name does.
---@param name string
function skynet.register(name) return skynet.name(name, skynet.self()) end

---Starts the service as skynet.start does, and passes each message through filter first.
---@param filter fun(type: integer, msg: skynet.Message, sz: integer, session: integer, source: integer): ...
---@param start fun()
function skynet.filter(filter, start)
	core.callback(function(...) skynet.dispatch_message(filter(...)) end)
	skynet.start(start)
end

---Starts the service as skynet.start does, and treats some types of message as others.
---@param types table<integer, integer>
---@param start fun()
function skynet.forward_type(types, start)
	skynet.filter(function(kind, ...) return types[kind] or kind, ... end, start)
end

---Makes a unique service get an empty client message from each service that ends. Yields.
---@param name string
---@param already_started? boolean
---@return integer
function skynet.monitor(name, already_started)
	local handle = (already_started and skynet.queryservice or skynet.uniqueservice)(true, name)
	core.monitor(handle)
	return handle
end

return skynet
