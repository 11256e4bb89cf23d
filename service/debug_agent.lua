-- Carries a console's lines to the service that it debugs, for one session. See skynet.remotedebug.
local skynet = require "skynet"

local target
local early_lines = {}

---@type table<string, function>
local commands = { ping = function() skynet.ret() end }

---Replies when the session has ended.
---@param address integer
---@param fd integer
function commands.start(address, fd)
	skynet.fork(function()
		target = address
		for _, line in ipairs(early_lines) do commands.cmd(line) end
	end)
	local ok, problem = pcall(skynet.call, address, "debug", "REMOTEDEBUG", fd)
	skynet.retpack(ok, not ok and "Debugger attach failed: " .. problem or nil)
	skynet.exit()
end

---@param line string
function commands.cmd(line)
	if target then skynet.send(target, "debug", "DEBUGLINE", line) else table.insert(early_lines, line) end
end

skynet.start(function()
	skynet.dispatch("lua", function(_, _, name, ...) commands[name](...) end)
end)
