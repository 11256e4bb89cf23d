-- The commands of debug_console.
local core = require "luanet.core"
local inspect = require "luanet.inspect"
local luanet = require "luanet"
local skynet = require "skynet"
local socket = require "skynet.socket"

local SURVEY_TICKS = 300

---Each gets the words after its name, and returns text, a table or nothing.
---@type table<string, { usage: string, run: function, raw: boolean? }>
local commands = {}

---@param usage string the name, the arguments, a colon and the meaning
---@param run function
---@param raw? boolean run gets the socket and the rest of the line instead of words
local function define(usage, run, raw) commands[usage:match "^%a+"] = { usage = usage, run = run, raw = raw } end

---@param text string? bare hex, or any selector
---@return integer
local function handle_of(text)
	if not text then error("Need an address", 0) end
	if text:find "^[.:]" then return core.resolve(text) or error("Not a valid name: " .. text, 0) end
	local index = tonumber(text, 16)
	return index and index | skynet.harbor(skynet.self()) << 24 or inspect.select(text)
end

---@param ... any
---@return any
local function launcher(...) return skynet.call(".launcher", "lua", ...) end

---@param address string
---@param ... any
---@return any ...
local function ask(address, ...) return skynet.call(handle_of(address), "debug", ...) end

---@param ticks string?
---@return number?
local function patience(ticks)
	local limit = tonumber(ticks or SURVEY_TICKS) or error("Need a number of ticks, not " .. ticks, 0)
	return limit > 0 and limit or nil
end

---@param name string
---@param handle integer?
---@return table|string
local function launched(name, handle) return handle and { [skynet.address(handle)] = name } or "Exit" end

---@param word string?
---@return boolean?
local function switch(word) return word and (word == "on" or word == "true") end

define("help : list the commands", function()
	local usages = {}
	for name, command in pairs(commands) do usages[name] = command.usage end
	return usages
end)

define("list : the services, with their arguments", function() return launcher "LIST" end)
define("service : the unique services", function() return skynet.call(".service", "lua", "LIST") end)
define("mem [ticks] : each service's memory", function(ticks) return launcher("MEM", patience(ticks)) end)
define("gc [ticks] : sweep each service", function(ticks) return launcher("GC", patience(ticks)) end)
define("stat : each service's time, messages, mailbox and tasks", function()
	local stats = {}
	for address in pairs(launcher "LIST") do stats[address] = inspect.stat(address) end
	return stats
end)

define("start name ... : launch a service", function(name, ...) return launched(name, skynet.newservice(name, ...)) end)
define("log name ... : launch a service, and record its messages", function(name, ...)
	return launched(name, launcher("LOGLAUNCH", "snlua", name, ...))
end)
define("snax name ... : launch a snax service", function(name, ...)
	return launched(name, require("skynet.snax").newservice(name, ...).handle)
end)
define("reload name [dry] : give running services the edits to a file", function(name, dry)
	if not name or dry and not dry:find "^%-*dry" then error("Need the name of a service or module, and at most the word dry", 0) end
	return inspect.reload(name, dry ~= nil)
end)
define("clearcache : make new services read their files again", skynet.cache.clear)
define("getenv name : read a setting", function(name) return { [name] = tostring(skynet.getenv(name)) } end)
define("setenv name value : add a setting", skynet.setenv)

define("info address ... : what the service's info_func says", function(address, ...) return ask(address, "INFO", ...) end)
define("task address : where its tasks run and wait", function(address) return inspect.tasks(handle_of(address)) end)
define("uniqtask address : the same, with like tasks counted", function(address) return ask(address, "UNIQTASK") end)
define("killtask address thread : end a task that the task command lists", function(address, thread)
	return ask(address, "KILLTASK", thread)
end)
define("dbgcmd address command ... : send a debug command", ask)
define("exit address : ask the service to exit", function(address) skynet.send(handle_of(address), "debug", "EXIT") end)
define("kill address : end the service", function(address) return launcher("KILL", handle_of(address)) end)
define("logon address : record its messages under logpath", function(address) core.record(handle_of(address), true) end)
define("logoff address : stop recording", function(address) core.record(handle_of(address), false) end)
define("interrupt address : end the running handler with an error", function(address)
	return luanet.interrupt(handle_of(address)) and "Interrupted" or "No handler is running"
end)
define("signal address [0|1] : 0 interrupts, and 1 logs the service's memory", function(address, signal)
	if signal ~= "1" then return commands.interrupt.run(address) end
	skynet.error(("Current Memory %.3fK"):format(ask(address, "MEM")))
end)
define("ping address : the ticks that an answer takes", function(address)
	local began = skynet.now()
	ask(address, "PING")
	return tostring(skynet.now() - began)
end)
define("trace address [protocol] [on|off] : log each step of its requests", function(address, protocol, flag)
	if protocol == "on" or protocol == "off" then protocol, flag = nil, protocol end
	ask(address, "TRACELOG", protocol or "lua", switch(flag))
end)

define("inject address file ... : run a file inside the service", function(address, path, ...)
	local handle = handle_of(address)
	local file <close> = io.open(path or "", "rb")
	if not file then return "Can't open " .. tostring(path) end
	local ok, output = skynet.call(handle, "debug", "RUN", file:read "a", path, ...)
	return ok and output or error(output, 0)
end)

define("call address values : call the service with Lua expressions", function(...)
	local address, values = select(2, ...):match "^(%S+)%s+(%S.*)$"
	if not address then error("Need an address and arguments", 0) end
	local arguments = assert(load("return " .. values, "=arguments", "t", {}))
	return table.pack(skynet.call(handle_of(address), "lua", arguments()))
end, true)

define("debug address : evaluate lines in the service and step through a handler, until cont", function(fd, rest)
	local handle = handle_of(rest:match "%S+")
	if not inspect.stat(handle) then error("No such service", 0) end
	local session <close> = skynet.request { handle, "debug", "REMOTEDEBUG", fd }
	local next_answer = session:select()
	repeat
		local line = (socket.readline(fd) or "cont"):match "^(.-)\r?$"
	until not skynet.send(handle, "debug", "DEBUGLINE", line) or line == "cont"
	if not select(2, next_answer()) then error("Debugger attach failed", 0) end
end, true)

define("netstat : the sockets", function()
	local sockets = socket.netstat()
	for _, info in ipairs(sockets) do
		---@cast info table
		info.address = skynet.address(info.address)
		for _, key in ipairs { "rtime", "wtime" } do info[key] = info[key] and (skynet.now() - info[key]) / 100 .. "s" end
	end
	return sockets
end)

define("cmem : the bytes of each service, and of Go's heap", function()
	local memory = require "skynet.memory"
	local figures = { total = memory.total(), block = memory.block() }
	for handle, bytes in pairs(memory.info()) do figures[skynet.address(handle)] = bytes end
	return figures
end)
define("jmem : the allocator's figures", function() return require("skynet.memory").jestat() end)
define("dumpheap : needs jemalloc, so it fails", function() require("skynet.memory").dumpheap() end)
define("profactive : needs jemalloc, so it is never on", function() return "heap profilling is deactive" end)

---@param fields table
---@param join string between a key and its value
---@param show fun(value: any): string
---@return string[] # in order of key
local function entries(fields, join, show)
	local keys = {}
	for key in pairs(fields) do keys[#keys + 1] = key end
	table.sort(keys, function(a, b) return tostring(a) < tostring(b) end)
	for i, key in ipairs(keys) do keys[i] = tostring(key) .. join .. show(fields[key]) end
	return keys
end

---@param value any
---@return string
local function show_row(value) return type(value) == "table" and table.concat(entries(value, ":", tostring), "\t") or tostring(value) end

---@param fd integer
---@param line string
---@return any
local function execute(fd, line)
	local name, rest = line:match "^%s*(%S*)%s*(.*)$"
	local command = commands[name] or error("Invalid command, type help for command list", 0)
	local _, selector, more = rest:match "^(['\"])(.-)%1(.*)$"
	if selector and command.usage:find "^%a+ address" then rest = skynet.address(inspect.select(selector)) .. more end
	if command.raw then return command.run(fd, rest) end
	local words = {}
	for word in rest:gmatch "%S+" do words[#words + 1] = word end
	return command.run(table.unpack(words))
end

local console = {}

---Runs one command, and writes its output and then <CMD OK> or <CMD Error>. Yields.
---@param fd integer
---@param line string
function console.run(fd, line)
	local ok, result = pcall(execute, fd, line)
	local lines = ok and type(result) == "table" and entries(result, "\t", show_row) or { result and tostring(result) or nil }
	lines[#lines + 1] = ok and "<CMD OK>\n" or "<CMD Error>\n"
	socket.write(fd, table.concat(lines, "\n"))
end

return console
