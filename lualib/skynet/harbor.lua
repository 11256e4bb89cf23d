local core = require "luanet.core"
local skynet = require "skynet"

local harbor = {}

---Gives a service a global name, unless a living one has it.
---@param name string
---@param handle? integer defaults to this service
function harbor.globalname(name, handle)
	if not core.bind_global(name, handle or skynet.self()) then
		skynet.error(("the global name '%s' is taken"):format(name))
	end
end

---Yields until a global name is bound. A local name is only looked up.
---@param name string
---@return integer?
function harbor.queryname(name)
	if name:sub(1, 1) == "." then return skynet.localname(name) end
	return core.await_global(name)
end

---Yields until the link to that harbor breaks. On a lone node there is none.
---@param _ integer
function harbor.link(_) end

---Yields until that harbor is connected, which on a lone node is never.
---@param id integer
function harbor.connect(id)
	if id == skynet.harbor(skynet.self()) then return end
	skynet.error("Can't connect to other harbor in single node mode")
	core.wait_idle()
end

---Yields until the node has lost its directory, which a lone node never does.
function harbor.linkmaster() core.wait_idle() end

return harbor
