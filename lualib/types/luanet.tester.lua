---@meta luanet.tester

---The Go side of luanet test.
---@class luanet.tester
---@field path string of the test file
---@field pattern string from --run
---@field looks_plain boolean the file seems to declare no test
---@field on_trouble fun(callback: fun()) called when a test is stuck or out of time
---@field wanted fun(index: integer): boolean
---@field begin fun(index: integer, name: string, line: integer): integer the seed
---@field fail fun(problem: any)
---@field pending fun()
---@field finish fun(counts: boolean)
---@field done fun() ends the node
---@field wait fun(token: any)
---@field settle fun() yields until no message is left
---@field unwatched fun(action: fun()) no fault meanwhile fails the test
---@field services fun(): table<integer, true>
---@field keep_entities fun(): fun() ends all entities; the result does so again, and puts their store back as it is now
---@field keep_shared fun(): fun() the result puts sharedata, sharetable and datasheet back as they are now
---@field set_date fun(ticks: integer): fun() since 1970; the result undoes it
---@field take_name fun(name: string, stand_in: integer): fun() the result gives it back
---@field take_remote fun(node: string, address: string|integer, stand_in: integer): fun() the result undoes it
---@field kill_others fun(spared: table<integer, true>)
---@field tasks fun(): thread[] those of this service that wait
---@field mock fun(name: string, on: boolean)
local tester = {}

return tester
