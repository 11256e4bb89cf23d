-- Runs one snax service.
local skynet = require "skynet"
local profile = require "skynet.profile"
local snax = require "skynet.snax"

local name = ...
local loader_file = skynet.getenv "snax_loader"
local methods, template = require "snax.interface"(name, _G, loader_file and assert(dofile(loader_file)))

SERVICE_NAME, SERVICE_PATH = name, (template or ""):match "^[^?]*" .. name .. "/" -- luacheck: ignore 121
package.path = SERVICE_PATH .. "?.lua;" .. package.path

local started = false
---@type table<string, { count: integer, time: number }>
local usage = {}

---@type table<string, fun(body: function?, ...: any)>
local system = {}

function system.init(body, ...)
	if started then error("Already init", 0) end
	skynet.info_func(function() return usage end)
	if body then
		-- Nobody gets the handle of a service that failed to start, so nobody else could end it.
		local _ <close> = setmetatable({}, { __close = function(_, problem)
			if problem then skynet.fork(skynet.exit) end
		end })
		body(...)
	end
	started = true
	skynet.ret()
end

function system.exit(body, ...)
	if not started then error("Never init", 0) end
	if body then body(...) end
	skynet.ret()
	skynet.exit()
end

function system.hotfix(_, ...) skynet.retpack(require "snax.hotfix"(methods, ...)) end

function system.profile() skynet.retpack(usage) end

-- Closing a method's usage counts one call, whether that returned or raised.
local Usage = { __close = function(used) used.count, used.time = used.count + 1, used.time + profile.stop() end }

---@param id integer
---@param ... any
local function dispatch(_, _, id, ...)
	local method = methods[id] or error(("%s has no method %s"):format(name, id), 0)
	local group, method_name, body = method[2], method[3], method[4] --[[@as function]]
	if group == "system" then return system[method_name](body, ...) end
	if not started then error(("Init first: %s got %s before its init returned"):format(name, method_name), 0) end
	usage[method_name] = usage[method_name] or setmetatable({ count = 0, time = 0 }, Usage)
	profile.start()
	local _ <close> = usage[method_name]
	if group == "accept" then body(...) else skynet.retpack(body(...)) end
end

---Lets other nodes call this service, through cluster.snax.
function snax.enablecluster() skynet.dispatch("lua", dispatch) end

skynet.start(function() skynet.dispatch("snax", dispatch) end)
