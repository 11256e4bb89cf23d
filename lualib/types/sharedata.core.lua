---@meta skynet.sharedata.core

local core = {}

---Raises if the name is taken.
---@param name string
---@param content table
function core.new(name, content) end

---@param name string
---@param content table
function core.update(name, content) end

---Returns the data of that name. Raises if there is no such data.
---@param name string
---@return table # read-only; it follows updates
function core.query(name) end

---Frees the name. Services that have the data keep its last version.
---@param name string
function core.delete(name) end

---Copies the data, or a part of it. Raises if there is no such data.
---@param name string
---@param ... string|integer a path of keys
---@return any # a copy that the service may change
function core.deepcopy(name, ...) end

---Applies now the updates that this service would see from its next message on.
function core.flush() end

---Prepares the next version for a reload to publish, and raises if it is not valid.
---@param name string
---@param content table
---@return lightuserdata? # nil if it has the same content as the latest
function core.stage(name, content) end

return core
