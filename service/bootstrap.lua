-- Starts the node's own services, and then the project's.
local skynet = require "skynet.manager"

skynet.start(function()
	skynet.name(".launcher", assert(skynet.launch("snlua", "launcher")))
	skynet.name("DATACENTER", skynet.newservice "datacenterd")
	skynet.newservice "service_mgr"
	-- If this fails, the host says why and ends the node.
	skynet.send(".launcher", "lua", "LAUNCH", "snlua", skynet.getenv "start" or "main")
	skynet.exit()
end)
