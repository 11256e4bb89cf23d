-- What cluster.get_sender returns: it passes packed messages on to one node.
local core = require "cluster.core"
local skynet = require "skynet"

local node = table.concat({ ... }, " ")

skynet.start(function()
	skynet.dispatch("lua", function(_, _, name, ...)
		if name == "push" then return core.rawsend(node, ...) end
		if name ~= "req" then error(("clustersender has no command '%s'"):format(name)) end
		skynet.ret(core.rawcall(node, ...))
	end)
end)
