-- luanet.supervise. The service luanet_supervisor does the work.
local core = require "luanet.core"
local skynet = require "skynet"

---@param name string
---@param ... string|number
---@return string
return function(name, ...)
	if type(name) ~= "string" or not name:find "^%S+$" then error("supervise takes the name of a service; got " .. tostring(name), 2) end
	if not core.has_service(name) then error(("cannot supervise %s: no service file has that name"):format(name), 2) end
	local problem = skynet.call(skynet.newservice("luanet_supervisor", name, ...), "lua")
	if problem then error(("cannot supervise %s: %s"):format(name, problem), 2) end
	return "." .. name
end
