-- Global names, and the links between harbors. A node with no harbor id or no etcd is alone, and keeps its names itself.
local cluster = require "cluster.core"
local core = require "luanet.core"
local skynet = require "skynet"

---@class skynet.harbor
local harbor = {}

local alone = not cluster.has_harbors()

---Gives a service a global name, unless a living one has it. Among harbors, it then gets the name once that is free. Raises for a
---name that begins with a dot.
---@param name string
---@param handle? integer defaults to this service
function harbor.globalname(name, handle)
	if name:sub(1, 1) == "." then error(("the global name '%s' begins with a dot"):format(name), 2) end
	if not alone then
		cluster.claim(name, core.resolve(handle or skynet.self()))
	elseif not core.bind_global(name, handle or skynet.self()) then
		skynet.error(("the global name '%s' is taken"):format(name))
	end
end

---Yields until a global name is bound. A local name is only looked up.
---@param name string
---@return integer?
function harbor.queryname(name)
	if name:sub(1, 1) == "." then return skynet.localname(name) end
	return (alone and core.await_global or cluster.await_name)(name)
end

---Yields until the link to that harbor breaks. Returns at once if the harbor is absent.
---@param id integer
function harbor.link(id)
	if not alone then cluster.await_down(id) end
end

---Yields until that harbor is connected, which on a lone node is never.
---@param id integer
function harbor.connect(id)
	if not alone then return cluster.await_up(id) end
	if id == skynet.harbor(skynet.self()) then return end
	skynet.error("Can't connect to other harbor in single node mode")
	core.wait_idle()
end

---Yields until the node has been without etcd for as long as its lease, which a lone node never is.
function harbor.linkmaster()
	if alone then core.wait_idle() else cluster.await_etcd_lost() end
end

return harbor
