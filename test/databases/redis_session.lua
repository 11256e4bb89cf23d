local skynet = require "skynet"
local redis = require "skynet.db.redis"
local service = require "skynet.service"
local socket_error = require("skynet.socketchannel").error
local t = require "support"
local same, fails = t.same, t.fails

t.main(function()
	local options = { port = t.port, auth = "secret" }
	local db, admin = redis.connect(options), redis.connect(options)
	local function listed(fragment) return admin:client "list":find(fragment, 1, true) end
	local function drop(id) same("1", admin:client("kill", "id", id)) end

	fails("failed (WRONGPASS", redis.connect, { port = t.port, auth = "wrong" })
	fails("failed (NOAUTH", redis.watch, { port = t.port })
	fails("the option 'port' must be a number", redis.connect, { port = "high" })
	fails("argument 2 of the redis command SET is nil", db.set, db, "key", nil)
	admin:acl("setuser", "kit", "on", ">word", "+@all")
	same('"kit"', redis.connect { port = t.port, username = "kit", auth = "word" }:acl "whoami")
	local secure = redis.connect { port = t.tls_port, auth = "secret", tls = { ca = t.ca } }
	drop(secure:client "id")
	same('"PONG"', secure:ping())
	fails("certificate signed by unknown authority", redis.connect, { port = t.tls_port, tls = true })

	-- Tasks keep their order, and one that waits holds up neither the service nor earlier requests.
	local overloads, results = {}, {}
	local busy = redis.connect { port = t.port, auth = "secret", overload = function(state) table.insert(overloads, state) end }
	local popped = t.begin(busy.blpop, busy, "jobs", 0)
	for i = 1, 5000 do skynet.fork(function() results[i] = busy:incr "turn" end) end
	skynet.yield()
	admin:lpush("jobs", "one")
	same('true {1="jobs" 2="one"}', popped())
	t.eventually(function() return results[5000] and overloads[2] ~= nil end)
	for i = 1, 5000 do assert(results[i] == i) end
	same("{1=true 2=false}", overloads)

	-- Dropped while idle: the database that was selected stays.
	db:select(5)
	db:set("where", "five")
	drop(db:client "id")
	same('"five"', db:get "where")
	db:pipeline { { "multi" }, { "select", 6 }, { "set", "where", "six" }, { "exec" } }
	drop(db:client "id")
	same('"six"', db:get "where")

	for _, begin in ipairs { function() db:multi() end, function() db:watch "key" end } do
		local id = db:client "id"
		begin()
		drop(id)
		fails("and with it the open transaction", db.incr, db, "never")
		same("nil", db:get "never")
	end

	-- Lost during a request: it raises, is not repeated, and takes those behind it along.
	local id = db:client "id"
	local cut = t.begin(db.pipeline, db, { { "incr", "once" }, { "blpop", "nothing", 0 } })
	local behind = t.begin(db.incr, db, "once")
	t.eventually(function() return listed "cmd=blpop" end)
	drop(id)
	assert(select(2, cut()) == socket_error and select(2, behind()) == socket_error)
	same('"1"', db:get "once")

	local holder = service.new("holder", function(settings)
		local own = require("skynet.db.redis").connect(settings)
		own:client("setname", "holder")
		require("skynet").fork(own.blpop, own, "nothing", 0)
		KEPT = require("skynet.db.redis").watch(settings) -- luacheck: ignore
		KEPT:subscribe "held" -- luacheck: ignore
	end, options)
	t.eventually(function() return listed "name=holder" and admin:pubsub("numsub", "held")[2] == 1 end)
	skynet.kill(holder)
	t.eventually(function() return not listed "name=holder" and admin:pubsub("numsub", "held")[2] == 0 end)

	local watch = redis.watch(options)
	watch:subscribe "news"
	local waiting = t.begin(watch.message, watch)
	t.server "stop"
	assert(select(2, waiting()) == socket_error)
	fails("Connect to 127.0.0.1:" .. t.port .. " failed", admin.ping, admin)
	t.server "start"
	same('"six" "PONG"', db:get "where", admin:ping())
	t.eventually(function() return admin:publish("news", "back") == 1 end)
	same('"back" "news"', watch:message())
	waiting = t.begin(watch.message, watch)
	watch:disconnect()
	assert(select(2, waiting()):find "the connection is closed")
end)
