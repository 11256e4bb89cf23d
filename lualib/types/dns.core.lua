---@meta skynet.dns.core

local core = {}

---Yields.
---@param server string
---@param port integer
---@param name string
---@param ipv6 boolean?
---@param attempts integer how often to send the question, 5 seconds apart
---@return string[]? addresses
---@return any # their seconds to live, or the reason why there are none
---@return "name"|"address"|nil denied what does not exist, if the server says so
function core.ask(server, port, name, ipv6, attempts) end

return core
