local cluster = require "skynet.db.redis.cluster"
local redis = require "skynet.db.redis"
local t = require "support"
local same, fails = t.same, t.fails

t.main(function()
	local replica_port, doomed_port, low_port, low_bus, high_port, high_bus =
		os.getenv "DB_NODES":match "(%d+) %d+ (%d+) %d+ (%d+) (%d+) (%d+) (%d+)"
	local low, high = redis.connect { port = low_port, auth = "secret" }, redis.connect { port = high_port, auth = "secret" }
	low:cluster("addslotsrange", 0, 8191)
	high:cluster("addslotsrange", 8192, 16383)
	low:cluster("meet", "127.0.0.1", high_port, high_bus)
	local function healthy() return low:cluster "info":find "state:ok" and high:cluster "info":find "state:ok" end
	t.eventually(healthy)

	local heard = {}
	local db = cluster.new({ { host = "127.0.0.1", port = low_port } }, { auth = "secret" }, function(...) table.insert(heard, { ... }) end)
	for _, key in ipairs { "foo", "a{tag}b", "{}{x}", "{{x}}", "x{", "", "\255\0", 42 } do
		same(tostring(low:cluster("keyslot", key)), db:keyslot(key))
	end
	for i = 1, 50 do db:set("key" .. i, i) end
	for i = 1, 50 do same(('"%d"'):format(i), db:get("key" .. i)) end
	assert(low:dbsize() > 0 and low:dbsize() + high:dbsize() == 50)
	same('"7" true', db:eval("return redis.call('get', KEYS[1])", 1, "key7"), db:exists "key7")
	fails("all keys must map to the same key slot", db.eval, db, "return 1", 2, "a", "b")
	fails("No way to dispatch", db.info, db)
	fails("WRONGTYPE", db.hget, db, "key7", "x")

	-- A slot on its way to the other node, and then there.
	local slot, low_id, high_id = db:keyslot "bar", low:cluster "myid", high:cluster "myid"
	high:cluster("setslot", slot, "importing", low_id)
	low:cluster("setslot", slot, "migrating", high_id)
	same("1 true 1", db:incr "bar", db:exists "bar", high:cluster("countkeysinslot", slot))
	high:cluster("setslot", slot, "node", high_id)
	low:cluster("setslot", slot, "node", high_id)
	same("2", db:incr "bar")

	db:subscribe("foo", "news")
	t.eventually(function() return high:pubsub("numsub", "foo")[2] == 1 end)
	db:publish("foo", "hello")
	t.eventually(function() return heard[1] end)
	same('{1={1="hello" 2="foo"}}', heard)

	local doomed = redis.connect { port = doomed_port, auth = "secret" }
	for _, replica in ipairs { redis.connect { port = replica_port, auth = "secret" }, doomed } do
		replica:config("set", "cluster-allow-replica-migration", "no") -- or one goes over to low after 5 seconds
		replica:cluster("meet", "127.0.0.1", low_port, low_bus)
		replica:cluster("meet", "127.0.0.1", high_port, high_bus)
		t.eventually(function() return pcall(replica.cluster, replica, "replicate", high_id) end)
	end
	t.eventually(function()
		high:set("foo", "copied") -- a replica is listed only once a write has reached it
		for _, range in ipairs(low:cluster "slots") do
			if range[5] then return true end
		end
	end)
	local reader = cluster.new({ host = "127.0.0.1", port = low_port }, { auth = "secret", read_slave = true })

	pcall(doomed.shutdown, doomed, "nosave")
	t.eventually(function() return not pcall(redis.connect, { port = doomed_port, auth = "secret" }) end)
	t.server "stop"
	fails("Connect to 127.0.0.1:" .. high_port, db.incr, db, "bar")
	for _ = 1, 10 do same('"2" "copied"', reader:get "bar", reader:get "foo") end
	fails("Connect to 127.0.0.1:" .. high_port, reader.incr, reader, "bar")
	t.server "start"
	t.eventually(healthy)
	same("3", db:incr "bar")
	db:close_all_connection()
	t.eventually(function() return high:pubsub("numsub", "foo")[2] == 0 end)
end)
