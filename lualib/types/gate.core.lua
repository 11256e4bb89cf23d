---@meta gate.core

---Holds a client's packets back in a netpack queue, for snax.gateserver.
---@class gate.core
---@field hold fun(queue: userdata?, fd: integer, msg: skynet.Message, sz: integer) puts a packet back, and pauses the client
---@field next_held fun(queue: userdata?, fd: integer): skynet.Message?, integer resumes the client once there is none
---@field drop_held fun(queue: userdata?, fd: integer)
local core = {}

return core
