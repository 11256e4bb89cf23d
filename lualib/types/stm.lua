---@meta skynet.stm

local stm = {}

---@alias stm.Writer fun(msg: skynet.Message|string, sz: integer?) publishes the next version
---@alias stm.Reader fun(decode: fun(msg: skynet.Message, sz: integer, extra: any), extra: any): boolean, ... false if nothing is new

---@param msg skynet.Message|string
---@param sz? integer
---@return stm.Writer
function stm.new(msg, sz) end

---@param writer stm.Writer
---@return lightuserdata # for newcopy, in any service of the node
function stm.copy(writer) end

---@param copy lightuserdata
---@return stm.Reader
function stm.newcopy(copy) end

return stm
