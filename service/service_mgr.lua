-- Keeps the services of skynet.uniqueservice. A key that begins with @ is a global one.
local skynet = require "skynet.manager"

---@class UniqueService
---@field launching boolean?
---@field waiting skynet.Response[]
---@field handle integer? set, or else failure, once the launch has ended
---@field failure string?

---@type table<string, UniqueService>
local unique = {}

---@type table<string, function>
local commands = {}

---Replies once the service has started or failed to.
---@param scope ""|"@"
---@param name string
---@param snax_name? string
---@return UniqueService
local function await(scope, name, snax_name)
	local key = scope .. name .. (name == "snaxd" and "." .. snax_name or "")
	local entry = unique[key] or { waiting = {} }
	unique[key] = entry
	if entry.handle or entry.failure then
		skynet.retpack(entry.handle, entry.failure)
	else
		table.insert(entry.waiting, skynet.response())
	end
	return entry
end

---@param name string
---@param ... any
---@return integer
local function start(name, ...)
	if name == "snaxd" then return require("skynet.snax").rawnewservice(...) end
	return skynet.newservice(name, ...) or error(name .. " exited while it started", 0)
end

---@param scope ""|"@"
---@param ... any the name and the arguments
local function launch(scope, ...)
	local entry = await(scope, ...)
	if entry.launching then return end
	entry.launching = true
	local ok, result = pcall(start, ...)
	entry[ok and "handle" or "failure"] = result
	for _, respond in ipairs(entry.waiting) do respond(true, entry.handle, entry.failure) end
	entry.waiting = {}
end

---@param ... any
function commands.LAUNCH(...) launch("", ...) end

---@param ... any
function commands.GLAUNCH(...) launch("@", ...) end

---@param ... any
function commands.QUERY(...) await("", ...) end

---@param ... any
function commands.GQUERY(...) await("@", ...) end

function commands.LIST()
	local list = {}
	for key, entry in pairs(unique) do
		list[key] = entry.handle and skynet.address(entry.handle) or entry.failure and "Error: " .. entry.failure
			or ("%s, %d waiting"):format(entry.launching and "Launching" or "Querying", #entry.waiting)
	end
	skynet.retpack(list)
end

skynet.start(function()
	skynet.dispatch("lua", function(_, _, name, ...)
		if commands[name] then commands[name](...) else skynet.retpack(nil, "Invalid command " .. tostring(name)) end
	end)
	skynet.register ".service"
end)
