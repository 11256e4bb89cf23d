---@meta skynet.netpack

---Packets with a 2-byte big-endian length.
---@class skynet.netpack
---@field pop fun(queue: userdata?): fd: integer?, msg: skynet.Message, sz: integer takes the next whole packet, if any
---@field clear fun(queue: userdata?) drops all packets, whole or not
---Puts the length before the data. Raises beyond 65,535 bytes.
---@field pack fun(data: string|skynet.Message, size: integer?): skynet.Message, integer
---@field tostring fun(msg: skynet.Message, sz: integer): string returns a packet as a string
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
