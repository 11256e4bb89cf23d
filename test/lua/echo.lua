local skynet = require "skynet"

local CMD = { exit = skynet.exit }

function CMD.echo(...) return ... end

function CMD.after(ticks, ...)
	skynet.sleep(ticks)
	return ...
end

skynet.start(function()
	skynet.dispatch("lua", function(_, _, command, ...) skynet.retpack(CMD[command](...)) end)
end)
