local skynet = require "skynet"

local CMD = {}

function CMD.echo(...) return ... end

function CMD.hang() skynet.wait() end

function CMD.quote(item) return require("text").title(item), skynet.call(".prices", "lua", item) end

function CMD.module(name, ...) return pcall(require("text")[name], ...) end

skynet.start(function()
	skynet.dispatch("lua", function(_, _, command, ...) skynet.retpack(CMD[command](...)) end)
end)
