-- For programs that talk to skynet's clusterd themselves. skynet.cluster has no need of it.
local cluster = require "skynet.cluster"
local core = require "cluster.core"
local queue = require "skynet.queue"
local skynet = require "skynet"

---@type table<string, integer>
local senders = {}
local one_launch_at_a_time = queue()

---@type table<string, function>
local commands = { reload = cluster.reload, proxy = cluster.proxy, unregister = cluster.unregister, queryname = core.registered }

---@param host string an IP address or, with no port, a node's name
---@param port? integer
---@param max_links? integer
---@return string, integer?
function commands.listen(host, port, max_links)
	if not port then return cluster.open(host, max_links) end
	return core.listen((host:find ":" and "[%s]:%s" or "%s:%s"):format(host, port), max_links)
end

---@param name string
---@param handle? integer defaults to the caller
function commands.register(name, handle) cluster.register(name, handle or select(2, skynet.context())) end

---@param node string
---@return integer
function commands.sender(node)
	one_launch_at_a_time(function() senders[node] = senders[node] or skynet.newservice("clustersender", node) end)
	return senders[node]
end

---@return table<string, integer>
function commands.senders() return senders end

skynet.start(function()
	skynet.dispatch("lua", function(_, _, name, ...)
		local command = commands[name] or error(("clusterd has no command '%s'"):format(name))
		skynet.retpack(command(...))
	end)
end)
