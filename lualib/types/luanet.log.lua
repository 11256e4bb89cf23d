---@meta luanet.log

---Each joins its arguments with spaces, tables by content. The log_level setting says which are written.
---@class luanet.log
---@field debug fun(...: any) logs at the debug level
---@field info fun(...: any) logs at the info level, as skynet.error does
---@field warn fun(...: any) logs at the warn level
---@field error fun(...: any) logs at the error level, and does not raise
local log = {}

return log
