---@meta skynet.sharetable.core

local core = {}

---@param name string
---@param content table
---@param strict boolean refuse a metatable, instead of dropping it
function core.publish(name, content, strict) end

---Returns the table of that name, or nil. Writing to it raises.
---@param name string
---@return table? # the latest version, read-only
function core.query(name) end

---@return string[]
function core.names() end

---Replaces each table of an older version, wherever the service holds it, with what is now at its path.
---@param ... string names
function core.update(...) end

---Prepares the next version for a reload to publish, and raises if it is not valid.
---@param name string
---@param content table
---@param strict boolean
---@return lightuserdata? # nil if it has the same content as the latest
function core.stage(name, content, strict) end

return core
