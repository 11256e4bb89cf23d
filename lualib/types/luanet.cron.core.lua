---@meta luanet.cron.core

---The calendar behind luanet.cron.
---@class luanet.cron.core
---@field parse fun(spec: string): lightuserdata?, boolean|string the schedule and whether it names hours, or nil and why not
---@field next fun(schedule: lightuserdata, after: integer): integer in seconds since 1970
---@field clock fun(): integer ticks since 1970, by the clock that os.time reads
---@field follow fun(date_set: fun(afresh: boolean)): boolean false unless date_set will be told of each change of the clock
local core = {}

return core
