---@meta skynet.sharetable.core

local core = {}

---@param name string
---@param content table
---@param strict boolean refuse a metatable, instead of dropping it
function core.publish(name, content, strict) end

---@param name string
---@return table? # the latest version, read-only
function core.query(name) end

---@return string[]
function core.names() end

---Replaces each table of an older version, wherever the service holds it, with what is now at its path.
---@param ... string names
function core.update(...) end

return core
