---@meta lutil

---The helpers that come with lkcp.
---@class lutil
---@field gettimeofday fun(): integer returns the time in milliseconds, cut to 31 bits
---@field isleep fun(milliseconds: integer) waits, and keeps the service busy
---@field netbytes2uint32 fun(bytes: string): integer reads a big-endian number. Raises unless it has 4 bytes
---@field uint322netbytes fun(number: integer): string writes a number as 4 big-endian bytes
local lutil = {}

return lutil
