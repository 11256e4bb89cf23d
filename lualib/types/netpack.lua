---@meta skynet.netpack

---Packets with a 2-byte big-endian length.
---@class skynet.netpack
---@field pop fun(queue: userdata?): fd: integer?, msg: skynet.Message, sz: integer
---@field clear fun(queue: userdata?)
---@field pack fun(data: string|skynet.Message, size: integer?): skynet.Message, integer adds the length
---@field tostring fun(msg: skynet.Message, sz: integer): string
local netpack = {}

---Reads a socket message. After "more", netpack.pop gives the packets.
---@param queue userdata? what the last call returned
---@param msg skynet.Message
---@param sz integer
---@return userdata queue
---@return "data"|"more"|"open"|"close"|"error"|"warning"|"init"|nil event
---@return any ... the fd, and the event's details
function netpack.filter(queue, msg, sz) end

return netpack
