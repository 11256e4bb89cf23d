---@meta skynet.stm

---A packed value that one service replaces, and that others read without a message.
---@class skynet.stm
local stm = {}

---@alias stm.Writer fun(msg: skynet.Message|string, sz: integer?) publishes the next version
---Returns true and the results of decode if there is a version that it has not read, and otherwise false.
---@alias stm.Reader fun(decode: fun(msg: skynet.Message, sz: integer, extra: any), extra: any): boolean, ...

---Makes a value with its first version.
---@param msg skynet.Message|string
---@param sz? integer
---@return stm.Writer
function stm.new(msg, sz) end

---Returns a handle to send to a reader.
---@param writer stm.Writer
---@return lightuserdata # for newcopy, in any service of the node
function stm.copy(writer) end

---Makes a reader from a handle.
---@param copy lightuserdata
---@return stm.Reader
function stm.newcopy(copy) end

return stm
