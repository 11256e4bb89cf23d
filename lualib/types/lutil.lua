---@meta lutil

---@class lutil
---@field gettimeofday fun(): integer milliseconds, cut to 31 bits
---@field isleep fun(milliseconds: integer) keeps the service busy
---@field netbytes2uint32 fun(bytes: string): integer big-endian
---@field uint322netbytes fun(number: integer): string
local lutil = {}

return lutil
