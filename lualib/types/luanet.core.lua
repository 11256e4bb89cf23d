---@meta luanet.core

---The host's primitives, for lualib and the built-in services alone.
---@class luanet.core
---@field launch fun(name: string, ...: string): integer?, string?
---@field launch_ward fun(report: fun(event: "started"|"exited"|"failed", detail: any), name: string, ...: string)
---@field has_service fun(name: string): boolean
---@field kill fun(address: skynet.Address): boolean
---@field abort fun(status?: integer)
---@field monitor fun(address: skynet.Address) sets who is told of each service that ends
---@field watch fun(address: skynet.Address, gone: fun(address: skynet.Address))
---@field resolve fun(address: skynet.Address): integer?
---@field bind fun(name: string, address: skynet.Address): boolean
---@field bind_global fun(name: string, address: skynet.Address): boolean
---@field await_global fun(name: string): integer yields
---Sends a packed message of any type in the name of source, and returns its session.
---@field redirect fun(address: skynet.Address, source: integer, type: integer, session: integer?, msg: any, sz?: integer): integer?
---@field offer fun(to: skynet.Address, source: integer, type: integer, session: integer, msg: any, sz?: integer): boolean false if behind
---@field await_mailbox fun(address: skynet.Address) yields until the service has handled what waits for it now
---@field request fun(on_reply: fun(ok: boolean, ...: any), address: skynet.Address, protocol: string, ...: any): thread?
---@field timer fun(ticks: integer|string): integer the session of a response that comes then
---@field callback fun(receive: function) sets a function that gets every message in place of the dispatcher
---@field record fun(address: skynet.Address, on: boolean): boolean
---@field root fun(co?: thread): thread? the task that a coroutine runs in
---@field wait_idle fun(token?: any) skynet.wait that an orderly stop does not wait for
---@field wait_busy fun(token?: any) skynet.wait for an answer that is on its way, which an orderly stop does not give up
---@field use fun(user: integer?, used: integer) has the stop hooks of one service run before the other's
---@field on_farewell fun(farewell: fun()) runs when an orderly stop ends this service, after all hooks; must not yield
---@field init_all fun()
local core = {}

return core
