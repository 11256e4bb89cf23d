-- Named services whose code is a function instead of a file. Each function yields.
local skynet = require "skynet"

---@class skynet.service
local service = {}
local provider

---@param ... any
---@return any
local function ask(...)
	provider = provider or skynet.uniqueservice "service_provider"
	return skynet.call(provider, "lua", ...)
end

---@param main function
local function check_self_contained(main)
	for index = 1, debug.getinfo(main, "u").nups do
		local name = debug.getupvalue(main, index)
		if name ~= "_ENV" then error(("a service's function cannot use the outer local '%s'"):format(name), 3) end
	end
end

---Returns the service of that name, and starts it if there is none. Raises if it failed to start, now or before. Raises too if
---main uses an outer local.
---@param name string
---@param main fun(...: any) runs as the service's file would
---@param ... any for main; they keep their types
---@return integer
function service.new(name, main, ...)
	local running = ask("find", name)
	if running then return running end
	check_self_contained(main)
	return ask("launch", name, string.dump(main), ...)
end

---Waits until someone has started the service.
---@param name string
---@return integer
function service.query(name) return ask("await", name) end

---Kills the service, and frees its name.
---@param name string
---@return boolean # whether it was running
function service.close(name) return ask("close", name) end

return service
