-- Keeps the services of skynet.service by name.
local core = require "luanet.core"
local skynet = require "skynet.manager"

---@class ProvidedService
---@field waiting thread[]
---@field launched boolean?
---@field handle integer? set, or else failure, once the launch has ended
---@field failure string?

---@type table<string, ProvidedService>
local services = {}

---@type table<string, function>
local commands = {}

---@param name string
---@return ProvidedService
local function entry_for(name)
	services[name] = services[name] or { waiting = {} }
	return services[name]
end

---@param name string
---@return integer
function commands.await(name)
	local entry = entry_for(name)
	if not entry.handle and not entry.failure then
		table.insert(entry.waiting, (coroutine.running()))
		skynet.wait()
	end
	if not entry.handle then error(("service '%s' failed to start: %s"):format(name, entry.failure), 0) end
	core.use(select(2, skynet.context()), entry.handle)
	return entry.handle
end

---@param name string
---@return integer?
function commands.find(name)
	if services[name] and services[name].launched then return commands.await(name) end
end

---@param name string
---@param ... any the code and its arguments
---@return integer
local function start(name, ...)
	local handle = skynet.newservice("service_cell", name)
	local ok, problem = pcall(skynet.call, handle, "lua", ...)
	if ok then return handle end
	skynet.kill(handle)
	error(problem, 0)
end

---@param name string
---@param ... any
---@return integer
function commands.launch(name, ...)
	local entry = entry_for(name)
	if not entry.launched then
		entry.launched = true
		local ok, result = pcall(start, name, ...)
		entry[ok and "handle" or "failure"] = result
		for _, task in ipairs(entry.waiting) do skynet.wakeup(task) end
		entry.waiting = {}
	end
	return commands.await(name)
end

---@param name string
---@return boolean
function commands.close(name)
	local entry = services[name]
	if not entry or not entry.handle and not entry.failure then return false end
	services[name] = nil
	if entry.handle then skynet.kill(entry.handle) end
	return entry.handle ~= nil
end

-- After a test, so that the next one can launch what this one did.
function commands.forget_ended()
	for name, entry in pairs(services) do
		if entry.failure or entry.handle and not skynet.send(entry.handle, "debug", "PING") then services[name] = nil end
	end
end

skynet.info_func(function()
	local states = {}
	for name, entry in pairs(services) do
		states[name] = entry.handle and skynet.address(entry.handle) or entry.failure or #entry.waiting .. " waiting"
	end
	return states
end)

skynet.start(function()
	skynet.dispatch("lua", function(_, _, name, ...) skynet.retpack(commands[name](...)) end)
end)
