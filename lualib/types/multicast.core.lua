---@meta skynet.multicast.core

local core = {}

---@param bytes string
---@return skynet.Message msg
---@return integer sz
function core.message(bytes) end

return core
