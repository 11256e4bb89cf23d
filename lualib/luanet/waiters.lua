-- For the node's own services, which put off replies for as long as it takes: forgets a caller that has ended.
local core = require "luanet.core"
local luanet = require "luanet"
local skynet = require "skynet"

local waiters = {}

---@class luanet.Waiter
---@field source integer
---@field respond skynet.Response
---@field forget fun(waiter: luanet.Waiter) takes it off its owner's list

---A watch cannot be cancelled, so each caller has one, however often it waits.
---@type table<integer, table<luanet.Waiter, true>>
local by_source = {}

---@param source integer
local function ended(source)
	local gone = by_source[source]
	by_source[source] = nil
	for waiter in pairs(gone) do
		waiter.respond(false, "the caller has ended")
		waiter:forget()
	end
end

---@param source integer
local function watch(source)
	by_source[source] = {}
	if select(2, skynet.harbor(source)) then
		-- On another node, only a Lua service can be watched. Any other would seem to have ended.
		core.request(function(answered)
			if answered then luanet.on_exit(source, function() ended(source) end) end
		end, source, "debug", "PING")
	else
		luanet.on_exit(source, function() ended(source) end)
	end
end

---Puts off the reply to the running request.
---@param forget fun(waiter: luanet.Waiter) called if the caller ends before it is answered
---@return luanet.Waiter
function waiters.add(forget)
	local _, source = skynet.context()
	---@cast source integer
	local waiter = { source = source, respond = skynet.response(), forget = forget }
	if not by_source[source] then watch(source) end
	by_source[source][waiter] = true
	return waiter
end

---@param waiter luanet.Waiter
---@param ... any for its response
function waiters.answer(waiter, ...)
	by_source[waiter.source][waiter] = nil
	waiter.respond(...)
end

return waiters
