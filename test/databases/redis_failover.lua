local skynet = require "skynet"
local cluster = require "skynet.db.redis.cluster"
local first_key = require "skynet.db.redis.keys"
local redis = require "skynet.db.redis"
local t = require "support"
local same = t.same

local function node_at(port) return { host = "127.0.0.1", port = tonumber(port) } end

-- Each has its first key at {k}, and succeeds on the data that check_routing makes.
local MOVABLE = {
	"bitop not {k}bits {k}text", "blmpop 0.01 1 {k}none left", "bzmpop 0.01 1 {k}none min", "lmpop 1 {k}none left", "zmpop 1 {k}none min",
	"eval return 1 {k}", "eval_ro return 1 {k}", "evalsha SHA 1 {k}", "evalsha_ro SHA 1 {k}", "fcall one 1 {k}", "fcall_ro one 1 {k}",
	"memory usage {k}text", "object encoding {k}text", "pfdebug encoding {k}log", "sintercard 1 {k}none",
	"zdiff 1 {k}none", "zinter 1 {k}none", "zintercard 1 {k}none", "zunion 1 {k}none",
	"xgroup create {k}stream streams 0", "xinfo stream {k}stream", "xread COUNT 1 STREAMS {k}stream 0",
	"xreadgroup group streams streams count 1 streams {k}stream >",
	"migrate 127.0.0.1 PORT {k}none 0 10", "migrate 127.0.0.1 PORT EMPTY 0 10 auth keys keys {k}none",
}

local function check_routing(db, masters)
	local function redirections()
		local count = 0
		for _, master in ipairs(masters) do count = count + tonumber(master:info "errorstats":match "MOVED:count=(%d+)" or 0) end
		return count
	end
	local fill, covered = { PORT = t.port, EMPTY = "" }, {}
	for _, master in ipairs(masters) do
		fill.SHA = master:script("load", "return")
		master["function"](master, "load",
			"#!lua name=game\nredis.register_function { function_name = 'one', callback = function() return 1 end, flags = { 'no-writes' } }")
	end
	-- With a key on either node, no wrong argument can lead to the right one by chance.
	for _, tag in ipairs { "{foo}", "{bar}" } do
		db:set(tag .. "text", "x")
		db:pfadd(tag .. "log", "x")
		db:xadd(tag .. "stream", "*", "a", 1)
		for _, line in ipairs(MOVABLE) do
			local args = {}
			for word in line:gsub("{k}", tag):gmatch "%S+" do args[#args + 1] = fill[word] or word end
			local name = table.remove(args, 1)
			covered[name] = true
			db:call(name, table.unpack(args))
			db:call(name == "xgroup" and "xlen" or name, name == "xgroup" and args[2] or args)
			assert(redirections() == 0, line)
		end
	end
	same("1", db:fcall("one", 0))
	t.fails("No way to dispatch", db.eval, db, "return 1", 0)

	-- The server's own list has no other command whose first key is elsewhere.
	local function check(entry)
		local search = entry[9][1] and entry[9][1][4]
		local name = entry[1]:match "^[^|]+"
		local comes_first = not search or search[2] == "index" and search[4][2] == 1 and entry[9][1][6][2] == "range" or entry[4] == 1
		assert(comes_first or covered[name], entry[1])
		for _, subcommand in ipairs(entry[10]) do check(subcommand) end
	end
	for _, entry in ipairs(masters[1]:command()) do check(entry) end
	same('"key"', first_key("msetex", { 1, "key", "value" }))
end

local function check_max_connections(startup, options)
	local db = cluster.new(startup, { auth = options.auth, max_connections = 1 })
	local function open()
		local count = 0
		for _ in pairs(db.connections) do count = count + 1 end
		return count
	end
	same("1 1 2 1", db:incr "{foo}n", db:incr "{bar}n", db:incr "{foo}n", open())
	local popped = t.begin(db.blpop, db, "{foo}jobs", 0)
	same("2 2", db:incr "{bar}n", open())
	for _ = 1, 2 do db:initialize_slots_cache() end -- which does not wait behind that
	cluster.new(startup, options):lpush("{foo}jobs", "one")
	same('true {1="{foo}jobs" 2="one"}', popped())
end

t.main(function()
	local nodes, options = {}, { auth = "secret" }
	for port, bus in os.getenv "DB_NODES":gmatch "(%d+) (%d+)" do
		table.insert(nodes, { port = port, bus = bus, admin = redis.connect { port = port, auth = "secret" } })
	end
	local low, second, third, first = nodes[1].admin, nodes[2].admin, nodes[3].admin, nodes[4].admin
	low:cluster("addslotsrange", 0, 8191)
	first:cluster("addslotsrange", 8192, 16383)
	for i, node in ipairs(nodes) do
		node.admin:cluster("set-config-epoch", i)
		-- The script alone says which replica takes over, and when.
		node.admin:config("set", "cluster-node-timeout", 60000, "cluster-allow-replica-migration", "no")
	end
	for i, node in ipairs(nodes) do
		for j = 1, i - 1 do node.admin:cluster("meet", "127.0.0.1", nodes[j].port, nodes[j].bus) end
	end
	local function healthy(node) return node:cluster "info":find "state:ok" end
	t.eventually(function() return healthy(low) and healthy(first) end)
	local startup = node_at(nodes[1].port)
	check_routing(cluster.new(startup, options), { low, first })
	check_max_connections(startup, options)

	for _, replica in ipairs { second, third } do
		t.eventually(function() return pcall(replica.cluster, replica, "replicate", first:cluster "myid") end)
	end
	local heard, stalled = {}, false
	local listener = cluster.new(startup, options, function(data, channel, pattern)
		table.insert(heard, table.concat({ data, channel, pattern }, " "))
		while stalled do skynet.sleep(1) end
	end)
	listener:subscribe("foo", "{foo}left", "bar")
	listener:psubscribe("{foo}room.*", "foo")
	listener:punsubscribe "foo"

	local function arrives_at(master, text)
		t.eventually(function() return master:pubsub("numsub", "foo")[2] == 1 and master:pubsub "numpat" == 1 end)
		heard = {}
		same("1 1", master:publish("foo", text), master:publish("{foo}room.1", text))
		t.eventually(function() return heard[2] end)
		same(('{1="%s foo" 2="%s {foo}room.1 {foo}room.*"}'):format(text, text), heard)
	end
	arrives_at(first, "before")

	-- The master ends while the listener is busy with a message, and the listener sends no command that would tell it.
	stalled = true
	first:publish("foo", "slow")
	t.eventually(function() return heard[3] end)
	t.server "stop"
	listener:unsubscribe "{foo}left"
	stalled = false
	skynet.sleep(30)
	second:cluster("failover", "takeover")
	arrives_at(second, "after")
	listener:subscribe "foo"
	arrives_at(second, "once")
	same("0 1", second:pubsub("numsub", "{foo}left")[2], low:pubsub("numsub", "bar")[2])

	-- The next master freezes, which closes no connection.
	t.eventually(function() return pcall(third.cluster, third, "replicate", second:cluster "myid") end)
	t.eventually(function() return third:role()[3] == tonumber(nodes[2].port) end)
	skynet.fork(pcall, second.debug, second, "sleep", 100)
	skynet.sleep(10)
	third:cluster("failover", "takeover")
	arrives_at(third, "thawed")

	listener:close_all_connection()
	t.eventually(function() return third:pubsub("numsub", "foo")[2] == 0 end)
end)
