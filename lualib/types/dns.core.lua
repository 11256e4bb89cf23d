---@meta skynet.dns.core

local core = {}

---Yields.
---@param server string
---@param port integer
---@param name string
---@param ipv6? boolean
---@return string[]? addresses
---@return any # their seconds to live, or the reason why there are none
function core.ask(server, port, name, ipv6) end

return core
