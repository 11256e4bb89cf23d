-- Services that are a file of methods: accept.x takes a post, and response.x answers a request.
local skynet = require "skynet"
local read_methods = require "snax.interface"

---@class snax.Interface the ids of a service's methods
---@field name string
---@field accept table<string, integer>
---@field response table<string, integer>
---@field system table<string, integer>

---@class snax.Object
---@field handle integer
---@field type string
---@field post table<string, fun(...: any)> sends to the accept method of that name. An unknown name raises
---@field req table<string, fun(...: any): ...> calls the response method of that name, and yields

---@class skynet.snax
---@field enablecluster fun() in a snax service, lets other nodes call it through cluster.snax
local snax = {}

skynet.register_protocol { name = "snax", id = skynet.PTYPE_SNAX, pack = skynet.pack, unpack = skynet.unpack }

-- A caller runs the file only to learn its methods, so by default its requires do nothing.
local globals_module = skynet.getenv "snax_interface_g"
local interface_globals = globals_module and require(globals_module) or { require = function() end }

---@type table<string, snax.Interface>
local interfaces = {}
---@type table<integer, snax.Object>
local objects = setmetatable({}, { __mode = "v" })

local Object = { __tostring = function(object) return ("[%s:%x]"):format(object.type, object.handle) end }

---Runs a service's file to list its methods. Raises if it cannot be loaded.
---@param name string
---@return snax.Interface
function snax.interface(name)
	if not interfaces[name] then
		local interface = { name = name, accept = {}, response = {}, system = {} }
		for id, method in ipairs((read_methods(name, interface_globals))) do interface[method[2]][method[3]] = id end
		interfaces[name] = interface
	end
	return interfaces[name]
end

---@param handle integer
---@param ids table<string, integer>
---@param deliver function skynet.send or skynet.call
---@param label string begins the error for an unknown method
---@return table<string, function>
local function stubs(handle, ids, deliver, label)
	return setmetatable({}, { __index = function(made, method)
		local id = ids[method] or error(("%s:%s no exist"):format(label, method), 2)
		made[method] = function(...) return deliver(handle, "snax", id, ...) end
		return made[method]
	end })
end

---@param ... any
local function post(...) skynet.send(...) end

---Makes the object for a handle, such as one that came in a message. Raises if the handle is bound to another name.
---@param handle integer
---@param name string the service's file
---@return snax.Object
function snax.bind(handle, name)
	local interface = snax.interface(name)
	local object = objects[handle] or setmetatable({
		handle = handle,
		type = name,
		post = stubs(handle, interface.accept, post, "post " .. name),
		req = stubs(handle, interface.response, skynet.call, "request " .. name),
	}, Object)
	if object.type ~= name then error(("%s is not a %s"):format(object, name), 2) end
	objects[handle] = object
	return object
end

---Starts a service, and yields until its init returns. Raises if that fails.
---@param name string
---@param ... any for init; they keep their types
---@return integer handle
function snax.rawnewservice(name, ...)
	local init = snax.interface(name).system.init
	local handle = skynet.newservice("snaxd", name)
	skynet.call(handle, "snax", init, ...)
	return handle
end

---As rawnewservice, and returns the service's object.
---@param name string
---@param ... any for init
---@return snax.Object
function snax.newservice(name, ...) return snax.bind(snax.rawnewservice(name, ...), name) end

---Returns the node's one service of that name, and starts it if need be.
---@param name string
---@param ... any for init
---@return snax.Object
function snax.uniqueservice(name, ...) return snax.bind(skynet.uniqueservice("snaxd", name, ...), name) end

---As uniqueservice, across all harbors.
---@param name string
---@param ... any for init
---@return snax.Object
function snax.globalservice(name, ...) return snax.bind(skynet.uniqueservice(true, "snaxd", name, ...), name) end

---Yields until someone has started the unique service.
---@param name string
---@return snax.Object
function snax.queryservice(name) return snax.bind(skynet.queryservice("snaxd", name), name) end

---As queryservice, across all harbors.
---@param name string
---@return snax.Object
function snax.queryglobal(name) return snax.bind(skynet.queryservice(true, "snaxd", name), name) end

---In a snax service, returns its own object.
---@return snax.Object
function snax.self() return snax.bind(skynet.self(), SERVICE_NAME) end

---@param object snax.Object
---@param method string
---@param ... any
---@return any ...
local function call_system(object, method, ...)
	return skynet.call(object.handle, "snax", snax.interface(object.type).system[method], ...)
end

---Ends a service, and yields until its exit function has returned.
---@param object snax.Object
---@param ... any for that function
function snax.kill(object, ...) call_system(object, "exit", ...) end

---Ends this snax service.
---@param ... any for this service's exit function
function snax.exit(...) snax.kill(snax.self(), ...) end

---Replaces methods with those in source. Raises if it does not fit.
---@param object snax.Object
---@param source string
---@param ... any for the hotfix function in source
---@return any ... what that returns
function snax.hotfix(object, source, ...) return select(2, assert(call_system(object, "hotfix", source, ...))) end

---Asks a service how its methods have been used. Yields.
---@param object snax.Object
---@return table<string, { count: integer, time: number }> # for each method, its calls and the seconds that they ran
function snax.profile_info(object) return call_system(object, "profile") end

---Logs what string.format makes of its arguments.
---@param format string
---@param ... any
function snax.printf(format, ...) skynet.error(format:format(...)) end

return snax
