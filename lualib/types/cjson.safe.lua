---@meta cjson.safe

---A copy of cjson, with settings of its own, that returns the errors of encode and decode.
---@class cjson.safe: cjson
local safe = {}

---Writes a value as JSON.
---@param value any
---@return string? text
---@return string? err what cjson.encode would raise
function safe.encode(value) end

---Reads JSON.
---@param text string
---@return any value
---@return string? err what cjson.decode would raise
function safe.decode(text) end

---Returns another copy of the module, with the default settings.
---@return cjson.safe
function safe.new() end

return safe
