local redis = require "skynet.db.redis"
local t = require "support"
local show, raised = t.show, t.raised

t.main(function()
	local options = { host = "127.0.0.1", port = t.port, auth = "secret", db = 2 }
	local db = redis.connect(options)
	db:flushall()
	show("strings", db:set("a", "x\0\r\n\255"), db:get "a", db:get "absent", db:set("empty", ""), db:get "empty")
	show("numbers", db:incrby("n", 1 << 60), db:incr "n", db:get "n", db:incrbyfloat("f", 1.5), db:set("b", true), db:get "b")
	show("holes", db:mget("absent", "n", "absent", "b"))
	show("a list of arguments", db:hmset { "h", "one", 1, "two", 2 }, db:hgetall "h", db:HGET("h", "two"), db:hgetall "absent")
	show("booleans", db:exists "a", db:exists "absent", db:sadd("s", 1), db:sismember("s", 1), db:sismember("s", 2), db:hexists("h", "one"))
	show("scores", db:zadd("z", 1.5, "p", 2, "q"), db:zrange("z", 0, -1, "withscores"), db:zscore("z", "p"))
	show("nesting", db:eval("return { 1, { 'a', { KEYS[1] } }, false, redis.status_reply 'FINE' }", 1, "k"))
	show("errors", raised(db.incr, db, "h"), raised(db.get, db), raised(db.evalsha, db, "0", 0))
	show("no element", db:blpop("absent", 0.01))
	show("transaction", db:multi(), db:set("m", 1), db:incr "m", db:get "absent", db:exec())
	show("an error in it", db:multi(), db:incr "h", db:incr "m", raised(db.exec, db))
	local other = redis.connect(options)
	show("a watched key changes", db:watch "m", other:incr "m", db:multi(), db:incr "m", db:exec())
	show("select", db:select(3), db:get "m", other:get "m")
	show("pipeline", db:pipeline { { "set", "p", 1 }, { "nonsense" }, { "incr", "p" } })
	show("its outcomes", db:pipeline({ { "get", "p" }, { "hget", "p", "x" }, { "get", "absent" } }, { "kept" }))
	show("its last error", raised(db.pipeline, db, { { "hget", "p", "x" } }), raised(db.pipeline, db, {}))

	local late = redis.connect { host = "127.0.0.1", port = t.port }
	show("logging in late", raised(late.get, late, "a"), late:auth "secret", late:ping())

	local watch = redis.watch(options)
	watch:subscribe("news", "weather")
	watch:psubscribe "room.*"
	t.eventually(function() return db:pubsub "numpat" == 1 end)
	show("publish", db:publish("news", "one"), db:publish("room.7", "two"), db:publish("other", "three"))
	show("message", watch:message())
	show("by pattern", watch:message())
	watch:unsubscribe "news"
	t.eventually(function() return db:pubsub("numsub", "news")[2] == 0 end)
	show("after leaving", db:publish("news", "four"), db:publish("weather", "five"), watch:message())
	watch:disconnect()
	db:disconnect()
	show("closed", (pcall(function() db:ping() end)))
end)
