local redis = require "skynet.db.redis"
local socket_error = require("skynet.socketchannel").error
local t = require "support"
local same, fails = t.same, t.fails

t.main(function()
	local options = { port = t.port, auth = "secret" }
	local db, admin = redis.connect(options), redis.connect(options)
	local function drop(connection) same("1", admin:client("kill", "id", connection:client "id")) end
	local function receivers(channel) return admin:pubsub("numsub", channel)[2] end

	-- A replica's refusal leaves the connection as it is, even inside a transaction.
	local id = db:client "id"
	db:set("k", "v")
	admin:replicaof("127.0.0.1", t.port)
	fails("READONLY", db.set, db, "k", "w")
	same('"v" "OK"', db:get "k", db:multi())
	fails("READONLY", db.set, db, "k", "w")
	admin:replicaof("no", "one")
	same('"QUEUED"', db:set("k", "half"))
	fails("EXECABORT", db.exec, db)
	same('"v" "OK" ' .. id, db:get "k", db:set("k", "w"), db:client "id")

	-- What a new connection is given again.
	db:client("SetName", "lobby")
	db:client("no-evict", "on")
	drop(db)
	same('"lobby" "e"', db:client "getname", db:client "info":match "flags=(%a+)")
	admin:acl("setuser", "kit", "on", ">old", "+@all")
	db:hello(2, "auth", "kit", "old", "setname", "arena")
	drop(db)
	same('"kit" "arena"', db:acl "whoami", db:client "getname")
	admin:acl("setuser", "kit", "<old", ">new")
	drop(db)
	fails("WRONGPASS", db.ping, db)
	same('"OK" "kit"', db:auth("kit", "new"), db:acl "whoami")
	admin:acl("setuser", "kit", "-client|no-evict")
	drop(db)
	fails("NOPERM", db.ping, db)
	same('"PONG"', db:ping())
	db:reset()
	db:auth "secret"
	drop(db)
	same('"default" nil', db:acl "whoami", db:client "getname")
	same('"kit"', redis.connect { port = t.port, auth = { "kit", "new" } }:acl "whoami")

	-- What it cannot be given.
	local invalidations = redis.watch(options)
	invalidations:subscribe "__redis__:invalidate"
	t.eventually(function() return receivers "__redis__:invalidate" == 1 end)
	db:client("tracking", "on", "redirect", admin:client("list", "type", "pubsub"):match "id=(%d+)")
	db:get "k"
	admin:set("k", "changed")
	same('{1="k"} "__redis__:invalidate"', invalidations:message())
	invalidations:disconnect()
	drop(db)
	fails("and with it CLIENT TRACKING", db.get, db, "k")
	same('"changed"', db:get "k")

	-- A refused channel costs no other. This user has no password, and may not PING.
	admin:acl("setuser", "game", "on", "nopass", "+@pubsub", "&news", "&sport", "&left", "&room.*")
	local watch = redis.watch { port = t.port, username = "game" }
	watch:subscribe("news", "other", "sport", "left")
	watch:psubscribe("hall.*", "room.*")
	watch:unsubscribe "left"
	fails('(for "other")', watch.message, watch)
	fails('(for "hall.*")', watch.message, watch)
	local function hears(channel, pattern)
		t.eventually(function() return admin:publish(channel, "hello") == 1 end)
		same(('"hello" "%s"%s'):format(channel, pattern and (' "%s"'):format(pattern) or ""), watch:message())
	end
	hears("room.1", "room.*")
	local waiting = t.begin(watch.message, watch)
	same("1", admin:client("kill", "user", "game"))
	assert(select(2, waiting()) == socket_error)
	hears "news"
	hears "sport"
	hears("room.1", "room.*")
	same("0", receivers "left")

	-- Nor does one that is forbidden later, for which the server drops the connection.
	waiting = t.begin(watch.message, watch)
	admin:acl("setuser", "game", "resetchannels", "&news", "&room.*")
	assert(select(2, waiting()) == socket_error)
	fails('(for "sport")', watch.message, watch)
	hears "news"
	hears("room.1", "room.*")
end)
