-- Calls and sends to the services of other nodes. Links and framing are Go; docs/cluster.md has the promises.
local core = require "cluster.core"
local skynet = require "skynet"

---Calls and sends to the services of other nodes.
---@class skynet.cluster
local cluster = {
	call = core.call,
	send = core.send,
	query = core.query,
	register = core.register,
	unregister = core.unregister,
}

---@alias cluster.Nodes table<string, string|boolean> "host:port" by node name; false switches a node off

---The file is read anew each time, so it goes past the code cache.
---@param path string
---@return cluster.Nodes
local function read_nodes(path)
	local file <close>, problem = io.open(path, "rb")
	local source, chunk, nodes = nil, nil, {}
	if file then source, problem = file:read "a" end
	if source then chunk, problem = load((source:gsub("^\239\187\191", "")), "@" .. path, "t", nodes) end
	if not chunk then error("cannot read the list of nodes: " .. problem, 0) end
	chunk()
	return nodes
end

---@param nodes cluster.Nodes
---@param is_seed boolean? whether this is the node's first reading of the cluster setting
local function apply(nodes, is_seed)
	local addresses = {}
	for name, address in pairs(nodes) do
		if type(name) ~= "string" then error(("a node's name must be a string, not %s"):format(name), 3) end
		if name:sub(1, 2) ~= "__" then
			if address and (type(address) ~= "string" or address == "") then
				error(("node \"%s\": the address must be \"host:port\" or false, not '%s'"):format(name, address), 3)
			end
			addresses[name] = address or ""
		end
	end
	local problem = core.reload(addresses, nodes.__nowaiting, is_seed)
	if problem then error(problem, 3) end
end

local function seed()
	local path = skynet.getenv "cluster"
	if path and not core.seeded() then apply(read_nodes(path), true) end
end

---Merges addresses into the node's list. Calls in flight to a node that changes fail. Raises for a bad address or a file that
---cannot be read, and then nothing has changed.
---@param nodes? cluster.Nodes defaults to the file of the cluster setting. With __nowaiting = true, a call to an unknown node fails
function cluster.reload(nodes)
	if nodes ~= nil and type(nodes) ~= "table" then error("the nodes must be a table, not a " .. type(nodes), 2) end
	local path = skynet.getenv "cluster"
	apply(nodes or path and read_nodes(path) or {})
end

---Accepts calls from other nodes. Yields if given a name. Raises if the address cannot be bound.
---@param where string|integer the name of a node, whose address is bound, or a port of every interface
---@param max_links? integer connections served at once; defaults to 1024
---@return string # the name, or the bound IP address
---@return integer? # the port, unless a name was given
function cluster.open(where, max_links)
	if math.type(where) == "integer" then return core.listen("0.0.0.0:" .. where, max_links) end
	if type(where) ~= "string" then error(("expected a node's name or a port, got %s"):format(where), 2) end
	skynet.yield() -- as in skynet, a reload that was only forked comes first
	core.listen(core.nodes()[where] or error(where .. " is down: the list of nodes has no address for it", 2), max_links)
	return where, nil
end

---Returns a local service that passes lua and snax messages on. A target has one proxy. Raises for a name of another form.
---@param node string without an address, "node@name" or "node.name"
---@param address? string|integer
---@return integer
function cluster.proxy(node, address)
	if address ~= nil then return core.proxy(node, math.tointeger(tonumber(address)) or address) end
	local split = node:find("[@.].", 2)
	if not split then error(("Invalid name %s: write \"node@name\" or \"node.name\""):format(node), 2) end
	return core.proxy(node:sub(1, split - 1), node:sub(split))
end

---Binds a snax service of another node. Yields until that node has it as a unique service, unless the address is given.
---@param node string
---@param name string
---@param address? string|integer
---@return table
function cluster.snax(node, name, address)
	local target = address or assert(core.call(node, ".service", "QUERY", "snaxd", name))
	return require("skynet.snax").bind(cluster.proxy(node, target), name)
end

---Returns a service that takes "req" and "push" with an address and a packed message. Yields.
---@param node string
---@return integer
function cluster.get_sender(node) return skynet.call(skynet.uniqueservice "clusterd", "lua", "sender", node) end

seed()
-- A main chunk may yet name the file with skynet.setenv.
skynet.init(seed)

return cluster
