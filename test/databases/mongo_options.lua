-- Each option of a URI takes effect. The replica set has one member.
local mongo = require "skynet.db.mongo"
local socket_error = require("skynet.socketchannel").error
local t = require "support"
local same, fails = t.same, t.fails

local function open(query, login, options)
	options = options or {}
	options.uri = ("mongodb://%s127.0.0.1:%d/?%s"):format(login or "", t.port, query)
	return mongo.client(options).options
end

t.main(function()
	local plain = open ""
	local documents = {}
	for i = 1, 300 do documents[i] = { _id = i } end
	assert(plain.many:safe_batch_insert(documents))

	local db = open "w=3"
	local function unmet(reply) return (reply.writeConcernError or reply).codeName end
	for _, reply in ipairs {
		select(3, db.gold:safe_insert { n = 1 }), select(3, db.gold:safe_update({}, { n = 2 })),
		db.gold:findAndModify { query = {}, update = { n = 3 } }, select(3, db.gold:safe_delete {}), db.gold:createIndex { "n" },
		db:runCommand("aggregate", "many", "pipeline", { { ["$out"] = "copy" } }, "cursor", {}), db.gold:drop(),
	} do same('"UnsatisfiableWriteConcern"', unmet(reply)) end
	same("nil 300", unmet(db:runCommand("insert", "gold", "documents", { {} }, "writeConcern", { w = 1 })), db.many:find():count())
	assert(db:run_transaction(function() db.gold:insert {} end):find "Not enough data")

	-- The server's profile shows what it was sent.
	plain:runCommand("profile", 2)
	db = open "w=majority&journal=true&wtimeoutMS=4000&readConcernLevel=majority"
	db.asked:insert {}
	db.asked:findOne()
	plain.usual:insert {}
	plain:send_command("insert", "own", "documents", { {} }, "writeConcern", { w = 1, j = true })
	plain:runCommand("profile", 0)
	local function sent(name, collection) return plain["system.profile"]:findOne { ["command." .. name] = collection }.command end
	same('{j=true w="majority" wtimeout=4000} {level="majority"}', sent("insert", "asked").writeConcern, sent("find", "asked").readConcern)
	same("{w=1} {j=true w=1}", sent("insert", "usual").writeConcern, sent("insert", "own").writeConcern)
	same("nil", db:run_transaction(function() db.asked:safe_insert { n = db.asked:find():hasNext() } end))
	fails("readConcern.level", function() return open "readConcernLevel=nonsense".many:findOne() end)
	fails('wtimeoutMS must be a number of milliseconds, got "soon"', open, "wtimeoutMS=soon")

	db = open("w=0&retryWrites=true&minPoolSize=5&wtimeoutMZ=1", nil, { port = 1 })
	same("false nil", (db.many:safe_insert { _id = 1 }), db:run_transaction(function() db.gold:insert {} end))

	db = open "timeoutMS=5000"
	local count, cursor = 0, db.many:find():maxTimeMS(4000)
	while cursor:hasNext() do count = count + cursor:next()._id end
	same("45150 nil", count, db:run_transaction(function() db.gold:insert {} end))
	db = open "timeoutMS=1000"
	assert(tostring(t.raised(db.many.findOne, db.many, { ["$where"] = "sleep(100) || false" })):find "exceeded time limit")
	same("1", plain.connection:runCommand("configureFailPoint", "failCommand", "mode", { times = 2 },
		"data", { failCommands = { "getMore" }, blockConnection = true, blockTimeMS = 20000 }).ok)
	for _, limited in ipairs { db, open "socketTimeoutMS=1000" } do
		cursor = limited.many:find():batchSize(1)
		assert(cursor:hasNext() and cursor:next())
		assert(t.raised(cursor.hasNext, cursor) == socket_error)
		same("{_id=1}", limited.many:findOne { _id = 1 })
	end

	-- The login may come in parts, from the URI and from the options.
	same("1", plain:runCommand("createUser", "local", "pwd", "word", "roles", { "read" }).ok)
	local function user(database) return database:runCommand "connectionStatus".authInfo.authenticatedUsers[1] end
	same('{db="options" user="local"}', user(open("authSource=options", nil, { username = "local", password = "word" })))
	db = open("", "local:word@", { authdb = "options" })
	same('{db="options" user="local"} true nil', user(db), db.connection:logout(), user(db))
	fails("certificate signed by unknown authority", mongo.client, { rs = { { port = t.port, tls = true } } })
end)
