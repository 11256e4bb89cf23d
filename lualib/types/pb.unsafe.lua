---@meta pb.unsafe

---pb for a message and its size, as a gate gives them. In luanet it is as safe as the rest: a size beyond the message raises.
---@class pb.unsafe
---@field load fun(msg: skynet.Message, sz: integer): ok: boolean, offset: integer, err: string? is pb.load for a message
---@field decode fun(type: string, msg: skynet.Message, sz: integer, into?: table): table is pb.decode for a message
---@field slice fun(msg: skynet.Message, sz: integer): pb.slice makes a slice of a message
---@field touserdata fun(data: pb.Data): msg: skynet.Message, sz: integer returns bytes as a message
local unsafe = {}

---Switches between this service's own types and those that a service of the node loaded last. Raises for another word.
---@param scope "local"|"global"
---@return boolean # whether the node has any
function unsafe.use(scope) end

return unsafe
