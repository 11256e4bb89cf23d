-- A Redis Cluster client. Any method is the command of that name, sent to the node that has its first key.
-- It routes over plain connections, because the driver's own cluster client repeats a command whose connection broke.
local skynet = require "skynet"
local crc16 = require "skynet.db.redis.crc16"
local first_key = require "skynet.db.redis.keys"
local new_subscriptions = require "skynet.db.redis.subscriptions"
local queue = require "skynet.queue"
local redis = require "skynet.db.redis"

local SLOTS = 16384
local MAX_REDIRECTIONS = 16
local DEFAULT_MAX_CONNECTIONS = 256
-- A node that has not said who has the slots by then may be frozen, or held up by a blocking command.
local PATIENCE_TICKS = 50

local SUBSCRIPTION = { subscribe = "add", psubscribe = "add", unsubscribe = "remove", punsubscribe = "remove" }

---@alias redis.Node { host: string, port: integer, slaves: redis.Node[]? }

---@class redis.Cluster
---@field startup_nodes redis.Node[]
---@field opt table redis.Options for every node, read_slave and max_connections
---@field nodes redis.Node[] the masters
---@field slots table<integer, redis.Node>
---@field connections table<string, redis.Connection>
---@field package users table<string, integer> by node, how many commands use its connection. Handing it out counts for good
---@field package subscriptions redis.Subscriptions|false
---@field package dialing table<string, function> a lock for each node
---@field package stale boolean whether to ask for the slots before the next command
---@field package onmessage function|false
---@field [string] function
local Cluster = {}
Cluster.__index = Cluster

setmetatable(Cluster, { __index = function(_, name)
	Cluster[name] = function(self, ...) return self:call(name, ...) end
	return Cluster[name]
end })

---@param node redis.Node|redis.Options
---@return string
local function name_of(node) return ("%s:%s"):format(node.host, node.port) end

---@param self redis.Cluster
---@param node redis.Node
---@return redis.Options
local function options_for(self, node) return setmetatable({ host = node.host, port = node.port }, { __index = self.opt }) end

---Closes idle connections until there is room for one more.
---@param self redis.Cluster
local function make_room(self)
	local room = tonumber(self.opt.max_connections) or DEFAULT_MAX_CONNECTIONS
	for _ in pairs(self.connections) do room = room - 1 end
	for name, connection in pairs(self.connections) do
		if room < 1 and self.users[name] == 0 then
			room, self.connections[name] = room + 1, nil
			connection:disconnect()
		end
	end
end

---Returns the connection to a node. Yields, and raises if it cannot connect.
---@param node redis.Node
---@return redis.Connection # which only one task opens, and max_connections never closes
function Cluster:get_connection(node)
	local name = name_of(node)
	self.users[name] = (self.users[name] or 0) + 1
	self.dialing[name] = self.dialing[name] or queue()
	return self.connections[name] or self.dialing[name](function()
		if not self.connections[name] then
			local connection = redis.connect(options_for(self, node))
			make_room(self)
			self.connections[name] = connection
		end
		return self.connections[name]
	end)
end

---@param self redis.Cluster
---@param node redis.Node
---@param prelude string? a command to send just before
---@param command string
---@param ... any
---@return any
local function send(self, node, prelude, command, ...)
	local connection = self:get_connection(node)
	if not prelude then return connection[command](connection, ...) end
	local args = type((...)) == "table" and ... or { ... }
	local reply = connection:pipeline { { prelude }, { command, table.unpack(args) } }
	if command == "exists" or command == "sismember" then return reply ~= 0 end
	return reply
end

---@param self redis.Cluster
---@param node redis.Node
---@param ... any as for send
---@return boolean ok
---@return any # the reply or the error
local function try_send(self, node, ...)
	local name = name_of(node)
	local ok, result = pcall(send, self, node, ...)
	self.users[name] = self.users[name] - 1
	return ok, result
end

---@param self redis.Cluster
---@return redis.Node[] # the masters in a random order, then their replicas and the startup nodes
local function known_nodes(self)
	local masters, replicas, ordered, seen = {}, {}, {}, {}
	for _, master in ipairs(self.nodes) do
		table.insert(masters, math.random(#masters + 1), master)
		table.move(master.slaves, 1, #master.slaves, #replicas + 1, replicas)
	end
	for _, nodes in ipairs { masters, replicas, self.startup_nodes } do
		for _, node in ipairs(nodes) do
			if not seen[name_of(node)] then seen[name_of(node)], ordered[#ordered + 1] = true, node end
		end
	end
	return ordered
end

---Puts a question to one known node after another, and takes the first answer.
---@param self redis.Cluster
---@param ... any a command
---@return any reply
---@return redis.Node
local function ask_any(self, ...)
	local token, pending, reply, answerer = {}, 0, nil, nil
	local function ask(node, ...)
		local ok, result = try_send(self, node, nil, ...)
		pending = pending - 1
		if answerer then return end
		reply, answerer = result, ok and node
		skynet.wakeup(token)
	end
	for _, node in ipairs(known_nodes(self)) do
		pending = pending + 1
		skynet.fork(ask, node, ...)
		skynet.sleep(PATIENCE_TICKS, token)
		if answerer then break end
	end
	while not answerer and pending > 0 do skynet.wait(token) end
	if not answerer then error(("Can't reach a single startup node. The last one said: %s"):format(reply), 0) end
	return reply, answerer
end

---Returns the connection to any node that answers. Yields, and raises if none does.
---@return redis.Connection
function Cluster:get_random_connection() return self:get_connection((select(2, ask_any(self, "ping")))) end

---Asks which node has which slots. Yields, and raises if none answers.
function Cluster:initialize_slots_cache()
	self.stale = false
	local ranges, asked = ask_any(self, "cluster", "slots")
	local function node_of(entry) return { host = entry[1] ~= "" and entry[1] or asked.host, port = entry[2], slaves = {} } end
	self.slots, self.nodes = {}, {}
	for _, range in ipairs(ranges) do
		local master = node_of(range[3])
		for i = 4, #range do master.slaves[i - 3] = node_of(range[i]) end
		for slot = range[1], range[2] do self.slots[slot] = master end
		table.insert(self.nodes, master)
	end
end

---Forgets which node has which slots.
function Cluster:flush_slots_cache() self.slots = {} end

---Returns the slot of a key, by its {tag} if it has one.
---@param key string|number
---@return integer
function Cluster:keyslot(key) -- luacheck: no self
	local tag = tostring(key):match "^[^{]*{([^}]+)}"
	return crc16(tag or key) % SLOTS
end

---@param self redis.Cluster
---@param slot integer
---@return redis.Node
local function owner_of(self, slot)
	if self.stale or not self.slots[slot] then self:initialize_slots_cache() end
	return self.slots[slot] or error(("CLUSTERDOWN no node serves the slot %d"):format(slot), 0)
end

---@param master redis.Node
---@param unreachable table<string, any> by name
---@return redis.Node?
local function pick_replica(master, unreachable)
	local left = {}
	for _, replica in ipairs(master.slaves) do
		if not unreachable[name_of(replica)] then left[#left + 1] = replica end
	end
	return left[1] and left[math.random(#left)]
end

---Returns the connection to a slot's master. Yields, and raises if it has none.
---@param slot integer
---@return redis.Connection
function Cluster:get_connection_by_slot(slot) return self:get_connection(owner_of(self, slot)) end

---@param self redis.Cluster
---@param command string
---@param ... string channels or patterns
local function change_subscriptions(self, command, ...)
	local subscriptions = self.subscriptions or new_subscriptions(function(name)
		local node = owner_of(self, self:keyslot(name))
		return name_of(node), options_for(self, node)
	end, function() self.stale = true end, self.onmessage or nil)
	self.subscriptions = subscriptions
	for _, name in ipairs { ... } do subscriptions[SUBSCRIPTION[command]](subscriptions, command, name) end
end

---Closes every connection. Ends the subscriptions too. A later command connects again.
function Cluster:close_all_connection()
	if self.subscriptions then self.subscriptions:close() end
	for _, connection in pairs(self.connections) do connection:disconnect() end
	self.subscriptions, self.connections = false, {}
end

---@param self redis.Cluster
---@param command string
---@param ... any its arguments, or one list of them
---@return integer
local function slot_for(self, command, ...)
	local args = type((...)) == "table" and ... or { ... }
	local slot = self:keyslot(first_key(command, args) or error("No way to dispatch this command to Redis Cluster: " .. command, 0))
	if command == "eval" or command == "evalsha" then
		for i = 4, 2 + args[2] do
			if self:keyslot(args[i]) ~= slot then error(command .. " - all keys must map to the same key slot", 0) end
		end
	end
	return slot
end

---Runs a command. Yields. It follows redirections, and moves on from a node that cannot be reached, but never sends a command
---again. Raises an error reply, for a command with no key, and after 16 redirections.
---@param command string
---@param ... any
---@return any
function Cluster:call(command, ...)
	command = command:lower()
	if SUBSCRIPTION[command] then return change_subscriptions(self, command, ...) end
	local slot = slot_for(self, command, ...)
	local node, prelude, problem = owner_of(self, slot), nil, nil
	local unreachable = {}
	for _ = 1, MAX_REDIRECTIONS do
		local ok, result = try_send(self, node, prelude, command, ...)
		if ok then return result end
		problem = type(result) == "string" and (result:gsub("^luanet:%S+:%d+: ", "")) or result
		local kind, host, port = tostring(problem):match "^(%u+) %d+ (.*):(%d+)$"
		if kind == "MOVED" or kind == "ASK" then
			self.stale = self.stale or kind == "MOVED"
			node = { host = host ~= "" and host or node.host, port = assert(math.tointeger(tonumber(port))) }
			prelude = kind == "ASK" and "asking" or nil
		elseif tostring(problem):find "^Connect to " then
			unreachable[name_of(node)], self.stale = problem, true
			node, prelude = owner_of(self, slot), nil
			local replica = self.opt.read_slave and unreachable[name_of(node)] and pick_replica(node, unreachable)
			if replica then node, prelude = replica, "readonly" end
		else
			error(problem, 2)
		end
		-- A replica sends a write back to its master, even to one that is down.
		if unreachable[name_of(node)] then error(unreachable[name_of(node)], 2) end
	end
	error(("Too many Cluster redirections for %s (last error: %s)"):format(command, problem), 2)
end

---A Redis Cluster client. Any method is the command of that name, sent to the node that has its first key.
---@class skynet.db.redis.cluster
local cluster = {}

---Makes a client. Yields. If no node answers yet, the first command asks again.
---@param startup_nodes redis.Node|redis.Node[]
---@param options? table redis.Options without host and port, and the max_connections and read_slave of docs/databases.md
---@param onmessage? fun(data: string, channel: string, pattern: string?) gets what is published to the subscriptions
---@return redis.Cluster
function cluster.new(startup_nodes, options, onmessage)
	local self = setmetatable({
		startup_nodes = #startup_nodes > 0 and startup_nodes or { startup_nodes },
		opt = options or {}, onmessage = onmessage or false, stale = false, subscriptions = false,
		nodes = {}, slots = {}, connections = {}, users = {}, dialing = {},
	}, Cluster)
	pcall(self.initialize_slots_cache, self)
	return self
end

return cluster
