---@meta pb.buffer

---Bytes that grow, and that # counts. The module holds the methods, and calling it is buffer.new.
---@class pb.buffer
---@overload fun(...: pb.Data): pb.buffer
---@operator len: integer
---@field tohex fun(data: pb.Data, first?: integer, last?: integer): string is pb.tohex
---@field fromhex fun(text: pb.Data, first?: integer, last?: integer): string is pb.fromhex
---@field result fun(data: pb.Data, first?: integer, last?: integer): string is pb.result
local buffer = {}

---Makes a buffer.
---@param ... pb.Data its first contents
---@return pb.buffer
function buffer.new(...) end

---Adds values, and returns the buffer. Without a buffer, as buffer.pack(format, ...), it returns a string.
---Raises for a wrong format, or a value that does not fit its letter.
---@param format string letters from pb.typefmt; c is plain bytes, (...) puts a length before a part, and # one at an offset
---@param ... any
---@return pb.buffer
---@overload fun(format: string, ...: any): string
function buffer:pack(format, ...) end

---Replaces the contents.
---@param ... pb.Data
---@return pb.buffer
function buffer:reset(...) end

---Empties the buffer.
---@return pb.buffer
function buffer:delete() end

return buffer
