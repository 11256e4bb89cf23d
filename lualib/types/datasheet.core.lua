---@meta skynet.datasheet.core

local core = {}

---@param name string
---@param content table
function core.new(name, content) end

---@param name string
---@param content table
function core.update(name, content) end

---Returns a sheet. Raises if there is no such sheet.
---@param name string
---@return table # read-only; it follows updates
function core.query(name) end

---Compiles a table to bytes. Raises for what a sheet cannot hold, and for a string with a zero byte.
---@param content table
---@return string # its numbers have 32 bits
function core.dump(content) end

---Undoes dump. Raises for damaged bytes.
---@param bytes string
---@return table
function core.undump(bytes) end

---Prepares the next version for a reload to publish, and raises if it is not valid.
---@param name string
---@param content table
---@return lightuserdata? # nil if it has the same content as the latest
function core.stage(name, content) end

return core
