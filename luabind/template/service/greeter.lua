local skynet = require "skynet"

local CMD = {}
local visits = 0

---@param name string
---@return string
function CMD.greet(name)
	visits = visits + 1
	return ("%s, %s! You are visitor %d."):format(skynet.getenv "greeting", name, visits)
end

skynet.start(function()
	skynet.dispatch("lua", function(_, _, command, ...) skynet.retpack(CMD[command](...)) end)
end)
