-- One tree of values for all services. Each function takes a path of keys, and yields.
local skynet = require "skynet"

---@class skynet.datacenter
local datacenter = {}

---Returns the value at a path, or nil.
---@param ... any the path
---@return any
function datacenter.get(...) return skynet.call("DATACENTER", "lua", "QUERY", ...) end

---Stores a value, and makes the branches on the way.
---@param ... any the path, then the value
---@return any previous
function datacenter.set(...) return skynet.call("DATACENTER", "lua", "UPDATE", ...) end

---Waits until the path has a value. Raises if it becomes a branch instead.
---@param ... any the path
---@return any
function datacenter.wait(...) return skynet.call("DATACENTER", "lua", "WAIT", ...) end

return datacenter
