---@meta luanet.base

---What luanet adds to skynet's API.
---@class luanet
local luanet = {}

---Marks a table as the fields of a line, for the functions of luanet.log.
---@param fields table<string, any>
---@return userdata
function luanet.fields(fields) end

---skynet.call that raises "call timeout" when the time is up. A late reply is dropped. Raises for less than 1 tick.
---@param ticks integer hundredths of a second
---@param address skynet.Address
---@param protocol string|integer
---@param ... any
---@return any ...
function luanet.call_within(ticks, address, protocol, ...) end

---Ends the handler that is running in a service with an error that no pcall catches. The service lives on.
---@param address skynet.Address
---@return boolean # false if none was running
function luanet.interrupt(address) end

---Runs hook as a task in an orderly stop, after the hooks of the services that use this one. It may call any service.
---@param hook fun()
function luanet.on_stop(hook) end

---Runs hook as a task when the node begins to drain or to stop, before any on_stop hook. If it has begun, hook runs soon.
---@param hook fun()
function luanet.on_drain(hook) end

---Says whether the node has begun to drain or to stop.
---@return boolean
function luanet.stopping() end

---Begins an orderly stop of the node, and returns at once. Raises for a status outside 0 to 255.
---@param status? integer the exit status, 0 by default
function luanet.stop(status) end

return luanet
