-- Starts the node's own services, and then the project's.
local cluster = require "cluster.core"
local skynet = require "skynet.manager"

skynet.start(function()
	skynet.name(".launcher", assert(skynet.launch("snlua", "launcher")))
	local datacenter = skynet.newservice "datacenterd"
	if cluster.has_harbors() then
		-- Every harbor offers one. The first serves them all, and another takes over when it leaves.
		cluster.claim("DATACENTER", datacenter, true)
	else
		skynet.name("DATACENTER", datacenter)
	end
	skynet.newservice "service_mgr"
	-- If this fails, the host says why and ends the node.
	skynet.send(".launcher", "lua", "LAUNCH", "snlua", skynet.getenv "start" or "main")
	skynet.exit()
end)
