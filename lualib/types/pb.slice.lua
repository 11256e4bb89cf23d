---@meta pb.slice

---A reader of bytes. # counts those that are left. The module holds the methods, and calling it is slice.new.
---@class pb.slice
---@overload fun(data?: pb.Data, first?: integer, last?: integer): pb.slice
---@operator len: integer
---@field tohex fun(data: pb.Data, first?: integer, last?: integer): string is pb.tohex
---@field fromhex fun(text: pb.Data, first?: integer, last?: integer): string is pb.fromhex
---@field result fun(data: pb.Data, first?: integer, last?: integer): string is pb.result
local slice = {}

---Makes a slice of a copy of the bytes.
---@param data? pb.Data
---@param first? integer as for string.sub
---@param last? integer
---@return pb.slice
function slice.new(data, first, last) end

---Reads values, and gives nil at the end. Raises for a wrong format, or a value that is cut short.
---@param format string letters from pb.typefmt; c takes so many bytes, @ gives the position, * sets it, and + moves it
---@param ... integer one for each c, * and +
---@return any ...
---@overload fun(data: pb.Data, format: string, ...: integer): ...
function slice:unpack(format, ...) end

---Narrows the slice to a range, or else to the next value that has a length. Raises if that is cut short.
---@param first? integer
---@param last? integer
---@return pb.slice
function slice:enter(first, last) end

---Undoes enter. Raises for more levels than there are.
---@param levels? integer 1 by default
---@return pb.slice
---@return integer levels that are left
function slice:leave(levels) end

---Returns the number of levels, or the position, start and end of one of them.
---@param level? integer
---@return integer ...
function slice:level(level) end

---Starts again on other bytes.
---@param data? pb.Data
---@param first? integer
---@param last? integer
---@return pb.slice
function slice:reset(data, first, last) end

---Empties the slice.
---@return pb.slice
function slice:delete() end

return slice
