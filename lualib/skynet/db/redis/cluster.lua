-- A Redis Cluster client. Any method is the command of that name, sent to the node that has its first key.
-- It routes over plain connections, because the driver's own cluster client repeats a command whose connection broke.
local skynet = require "skynet"
local crc16 = require "skynet.db.redis.crc16"
local queue = require "skynet.queue"
local redis = require "skynet.db.redis"

local SLOTS = 16384
local MAX_REDIRECTIONS = 16

local NO_KEY = { info = true, multi = true, exec = true, slaveof = true, config = true, shutdown = true }
local SUBSCRIPTION = { subscribe = true, psubscribe = true, unsubscribe = true, punsubscribe = true }

---@alias redis.Node { host: string, port: integer, slaves: redis.Node[]? }

---@class redis.Cluster
---@field startup_nodes redis.Node[]
---@field opt table redis.Options for every node, and read_slave
---@field nodes redis.Node[] the masters
---@field slots table<integer, redis.Node>
---@field connections table<string, redis.Connection>
---@field package watches table<string, redis.Watch>
---@field package watch_of table<string, redis.Watch> by channel or pattern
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
local function name_of(node) return node.host .. ":" .. node.port end

---@param self redis.Cluster
---@param pool table<string, table>
---@param node redis.Node
---@param open fun(options: redis.Options): table
---@return any # the node's entry in pool, which only one task opens
local function pooled(self, pool, node, open)
	local name = name_of(node)
	self.dialing[name] = self.dialing[name] or queue()
	return pool[name] or self.dialing[name](function()
		pool[name] = pool[name] or open(setmetatable({ host = node.host, port = node.port }, { __index = self.opt }))
		return pool[name]
	end)
end

---@param node redis.Node
---@return redis.Connection
function Cluster:get_connection(node) return pooled(self, self.connections, node, redis.connect) end

---Puts a question to the known nodes until one answers.
---@param self redis.Cluster
---@param ... any a command
---@return any reply
---@return redis.Node
local function ask_any(self, ...)
	local ok, reply
	for _, nodes in ipairs { self.nodes, self.startup_nodes } do
		local start = math.random(0, #nodes)
		for i = 1, #nodes do
			local node = nodes[(start + i) % #nodes + 1]
			ok, reply = pcall(function(...) return self:get_connection(node):pipeline { { ... } } end, ...)
			if ok then return reply, node end
		end
	end
	error(("Can't reach a single startup node. The last one said: %s"):format(reply), 0)
end

---@return redis.Connection
function Cluster:get_random_connection() return self:get_connection((select(2, ask_any(self, "ping")))) end

---Asks which node has which slots.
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

function Cluster:flush_slots_cache() self.slots = {} end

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

---@param slot integer
---@return redis.Connection
function Cluster:get_connection_by_slot(slot) return self:get_connection(owner_of(self, slot)) end

---@param problem any
local function log_fault(problem) skynet.error(debug.traceback(problem)) end

---@param self redis.Cluster
---@param options redis.Options
---@return redis.Watch
local function start_watch(self, options)
	local watch, name = redis.watch(options), name_of(options)
	local watches = self.watches
	skynet.fork(function()
		while watches[name] == watch do
			local ok, data, channel, pattern = pcall(watch.message, watch)
			if ok and self.onmessage then xpcall(self.onmessage, log_fault, data, channel, pattern) end
		end
	end)
	return watch
end

---@param self redis.Cluster
---@param command string
---@param ... string channels or patterns
local function change_subscriptions(self, command, ...)
	for _, name in ipairs { ... } do
		local watch = self.watch_of[name]
			or pooled(self, self.watches, owner_of(self, self:keyslot(name)), function(options) return start_watch(self, options) end)
		self.watch_of[name] = not command:find "un" and watch or nil
		watch[command](watch, name)
	end
end

---Ends the subscriptions too. A later command connects again.
function Cluster:close_all_connection()
	self.watch_of = {}
	for _, pool in ipairs { self.connections, self.watches } do
		for name, connection in pairs(pool) do
			pool[name] = nil
			connection:disconnect()
		end
	end
end

---@param self redis.Cluster
---@param command string
---@param ... any its arguments, or one list of them
---@return integer
local function slot_for(self, command, ...)
	local args = type((...)) == "table" and ... or { ... }
	local key = not NO_KEY[command] and args[1]
	if command == "eval" or command == "evalsha" then
		key = args[3]
		for i = 4, 2 + args[2] do
			if self:keyslot(args[i]) ~= self:keyslot(key) then error(command .. " - all keys must map to the same key slot", 0) end
		end
	end
	return self:keyslot(key or error("No way to dispatch this command to Redis Cluster: " .. command, 0))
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

---Follows redirections, and moves on from a node that cannot be reached. A command that was sent is never sent again.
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
		local ok, result = pcall(send, self, node, prelude, command, ...)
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

local cluster = {}

---Yields. If no node answers yet, the first command asks again.
---@param startup_nodes redis.Node|redis.Node[]
---@param options? table redis.Options without host and port; with read_slave, a replica stands in for a master that is down
---@param onmessage? fun(data: string, channel: string, pattern: string?) gets what is published to the subscriptions
---@return redis.Cluster
function cluster.new(startup_nodes, options, onmessage)
	local self = setmetatable({
		startup_nodes = #startup_nodes > 0 and startup_nodes or { startup_nodes },
		opt = options or {}, onmessage = onmessage or false, stale = false,
		nodes = {}, slots = {}, connections = {}, watches = {}, watch_of = {}, dialing = {},
	}, Cluster)
	pcall(self.initialize_slots_cache, self)
	return self
end

return cluster
