-- The debug protocol, which every service answers. It is loaded by the first such message.
local skynet = require "skynet"

local SESSIONS_SHOWN = 9

---@class skynet.debug
---@field info? fun(...: any): ... set by skynet.info_func
local M = {}

---@type table<string, function>, table<string, function>
local commands, added = {}, {}

---Is skynet.uniqtask.
---@return table<string, string>
function M.group_tasks()
	local tasks, sessions_at = {}, {}
	skynet.task(tasks)
	for key, traceback in pairs(tasks) do
		sessions_at[traceback] = sessions_at[traceback] or {}
		table.insert(sessions_at[traceback], key:match("%d+$"))
	end
	local groups = {}
	for traceback, sessions in pairs(sessions_at) do
		local shown = table.concat(sessions, ",", 1, math.min(#sessions, SESSIONS_SHOWN))
		groups[("%d\tsessions:[%s%s]\n"):format(#sessions, shown, #sessions > SESSIONS_SHOWN and "..." or "")] = traceback
	end
	return groups
end

function commands.PING() skynet.ret() end

function commands.EXIT() skynet.exit() end

-- Never answered, so the call fails when this service ends.
function commands.LINK() skynet.response() end

function commands.MEM() skynet.retpack(collectgarbage "count") end

function commands.UNIQTASK() skynet.retpack(M.group_tasks()) end

---@param service integer
function commands.TERM(service) skynet.term(service) end

---@param protocol string
function commands.SUPPORT(protocol) skynet.retpack(skynet.dispatch(protocol) ~= nil) end

---@param ... any
function commands.INFO(...)
	if M.info then skynet.retpack(M.info(...)) else skynet.retpack(nil) end
end

function commands.GC()
	local before = collectgarbage "count"
	collectgarbage "collect"
	skynet.error(("GC %.2f Kb -> %.2f Kb"):format(before, collectgarbage "count"))
	skynet.ret()
end

function commands.STAT()
	skynet.retpack { task = skynet.task(), mqlen = skynet.stat "mqlen", cpu = skynet.stat "cpu", message = skynet.stat "message" }
end

---@param which? integer|"init"
function commands.TASK(which)
	local tasks = {}
	skynet.retpack(skynet.task(which or tasks) or not which and tasks or nil)
end

---@param thread string part of the thread's text
function commands.KILLTASK(thread)
	local killed = skynet.killthread(thread)
	skynet.error(("Kill %s%s"):format(killed or thread, killed and "" or " : Not found"))
	if killed then skynet.ret() else skynet.retpack "Not found" end
end

---@param protocol string|boolean|nil the flag alone applies to lua
---@param flag? boolean
function commands.TRACELOG(protocol, flag)
	if type(protocol) ~= "string" then return commands.TRACELOG("lua", protocol) end
	skynet.error(("Turn trace log %s for %s"):format(flag, protocol))
	skynet.traceproto(protocol, flag)
	skynet.ret()
end

---@param source string
---@param filename? string
---@param ... any
function commands.RUN(source, filename, ...)
	local ok, output = require("skynet.inject")(skynet, source, filename, table.pack(...))
	skynet.retpack(ok, table.concat(output, "\n"))
end

---@param ... any
function commands.REMOTEDEBUG(...) require("skynet.remotedebug").start(...) end

---Adds a debug command. A built-in one of that name stays.
---@param name string
---@param command function replies by itself
function M.reg_debugcmd(name, command) added[name] = command end

---Runs a debug command. Raises for an unknown one.
---@param name string
---@param ... any
function M.dispatch(name, ...)
	local command = commands[name] or added[name]
	if not command then error("unknown debug command " .. tostring(name), 0) end
	command(...)
end

return M
