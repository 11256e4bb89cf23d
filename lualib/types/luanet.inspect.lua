---@meta luanet.inspect

---What the debug console reads of a service, without sending it a message.
---@class luanet.inspect
---@field stat fun(address: skynet.Address): table? cpu, message, mqlen and task
---@field tasks fun(address: skynet.Address): table? their tracebacks
---@field reload fun(name: string, dry_run?: any): string the report; raises if it is refused
---@field select fun(selector: string): integer raises unless it names one service
local inspect = {}

return inspect
