-- The service's side of the console's debug command. It evaluates lines, and steps through a handler after watch().
local skynet = require "skynet"
local driver = require "skynet.socketdriver"
local run_in = require "skynet.injectcode"

-- On top of a paused function are the line hook and skynet.wait.
local PAUSED_LEVEL = 2

---@class DebugSession
---@field fd integer
---@field finish skynet.Response
---@field unwatch? fun()
---@field paused? thread
---@field step? "s"|"n"|"c" what the paused task was last told

---@type DebugSession?
local session

---@param ... any
local function show(...)
	local words = table.pack(...)
	for i = 1, words.n do words[i] = tostring(words[i]) end
	if session then driver.send(session.fd, table.concat(words, "\t") .. "\n") end
end

---@param current DebugSession
local function prompt(current)
	local at = current.paused and debug.getinfo(current.paused, PAUSED_LEVEL, "Sl")
	driver.send(current.fd, at and ("%s(%d)>"):format(at.short_src, at.currentline) or skynet.address(skynet.self()) .. ">")
end

---@return integer
local function stack_depth()
	local depth = 1
	while debug.getinfo(depth + 1, "l") do depth = depth + 1 end
	return depth
end

---Runs a handler, and pauses it at each line that is not luanet's own.
---@param current DebugSession
---@param handler function
---@param ... any
local function step_through(current, handler, ...)
	local deepest = math.huge
	current.step = "s"
	debug.sethook(function()
		local at, depth = debug.getinfo(2, "Sl"), stack_depth()
		if current.step == "c" then return debug.sethook() end
		if depth > deepest or at.source:find "^@luanet:" then return end
		current.paused = coroutine.running()
		skynet.fork(prompt, current)
		skynet.wait(current)
		deepest = current.step == "n" and depth or math.huge
	end, "l")
	local _ <close> = setmetatable({}, { __close = function()
		debug.sethook()
		if current.step ~= "c" then prompt(current) end
	end })
	handler(...)
end

---Pauses the next message of a protocol that meets the condition.
---@param protocol string
---@param condition? fun(session: integer, source: integer, ...: any): any
---@return string? problem
local function watch(protocol, condition)
	local current = assert(session)
	if current.unwatch then current.unwatch() end
	local handler = skynet.dispatch(protocol)
	if not handler then return "No dispatch for " .. tostring(protocol) end
	function current.unwatch()
		current.unwatch = nil
		skynet.dispatch(protocol, handler)
	end
	skynet.dispatch(protocol, function(...)
		if current.paused or condition and not condition(...) then return handler(...) end
		current.unwatch()
		step_through(current, handler, ...)
	end)
end

---@param current DebugSession
---@param step "s"|"n"|"c"
local function resume(current, step)
	current.step, current.paused = step, nil
	skynet.wakeup(current)
end

---@param source string
---@param paused? thread whose variables the source sees
local function evaluate(source, paused)
	local extras = { print = show, watch = watch, skynet = skynet, _CO = paused }
	show(select(2, run_in(source, paused, paused and PAUSED_LEVEL, extras)))
end

---@param line string
local function obey(line)
	local current = session
	if not current then return end
	if line == "cont" then
		session = nil
		if current.unwatch then current.unwatch() end
		resume(current, "c")
		skynet.error "Leave debug mode"
		return current.finish(true)
	end
	if current.paused and (line == "s" or line == "n" or line == "c") then
		resume(current, line)
		if line ~= "c" then return end
	elseif line ~= "" then
		evaluate(load("return " .. line) and "return " .. line or line, current.paused)
	end
	prompt(current)
end

require("skynet.debug").reg_debugcmd("DEBUGLINE", obey)

---@class skynet.remotedebug
local remotedebug = {}

---Answers the debug command REMOTEDEBUG once the user has typed cont. Each line arrives as a DEBUGLINE. Raises if a session is
---open.
---@param fd integer the socket that gets the output
function remotedebug.start(fd)
	if session then error("Already in debug mode", 0) end
	skynet.error "Enter debug mode"
	session = { fd = fd, finish = skynet.response() }
	prompt(session)
end

return remotedebug
