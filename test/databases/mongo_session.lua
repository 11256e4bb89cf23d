local skynet = require "skynet"
local mongo = require "skynet.db.mongo"
local service = require "skynet.service"
local socket = require "skynet.socket"
local socket_error = require("skynet.socketchannel").error
local t = require "support"
local same, fails = t.same, t.fails

-- Returns a URI that leads through a relay, and a function that ends the connection that last carried an insert.
local function relay()
	local listener, _, port = socket.listen("127.0.0.1", 0)
	local writer
	local function pass(from, to)
		for data in function() return socket.read(from) or nil end do
			if data:find("insert", 1, true) then writer = from end
			socket.write(to, data)
		end
		socket.close(to)
	end
	socket.start(listener, function(near)
		local far = socket.open("127.0.0.1", t.port)
		if not far then return socket.close_fd(near) end
		socket.start(near)
		skynet.fork(pass, far, near)
		pass(near, far)
	end)
	return ("mongodb://127.0.0.1:%d/?directConnection=true"):format(port), function() socket.close(writer) end
end

t.main(function()
	local client = mongo.client { port = t.port, username = "player", password = "secret", authmod = "scram_sha256" }
	local db = client.session
	fails("Authentication failed", mongo.client, { port = t.port, username = "player", password = "wrong" })
	fails("Invalid authmod 'mongodb_cr'", mongo.client, { port = t.port, authmod = "mongodb_cr" })
	same("1", mongo.client { port = t.port, tls = { ca = t.ca } }:runCommand "ping".ok)
	local guest = mongo.client { port = t.port }
	local function users() return #guest:runCommand "connectionStatus".authInfo.authenticatedUsers end
	same("true 1 true 0", guest.admin:auth("player", "secret"), users(), guest:logout(), users())

	mongo.enable "transaction"
	db.bank:safe_insert { _id = 1 }
	same("nil", db:run_transaction(function()
		db.bank:insert { _id = 2 }
		same("{_id=2} nil", db.bank:findOne { _id = 2 }, guest.session.bank:findOne { _id = 2 })
	end))
	assert(db:run_transaction(function()
		db.bank:insert { _id = 3 }
		error "changed my mind"
	end):find "changed my mind")
	assert(db:run_transaction(function() db.bank:insert { _id = 1 } end):find "NoSuchTransaction")
	same("2", db.bank:find():count())

	if client:runCommand "buildInfo".versionArray[1] >= 8 then
		local ok, problem, reply, failed = client:bulkWrite({
			{ op = "insert", collection = "session.bulk", insert = { _id = 1 } },
			{ op = "insert", collection = "session.bank", insert = { _id = 1 } },
			{ op = "update", collection = "session.bulk", filter = {}, update = { ["$set"] = { a = 1 } } },
		}, nil, false)
		same('true "E11000" 1 {1=2} {_id=1 a=1}', ok, problem:sub(1, 6), reply.nErrors, failed, db.bulk:findOne())
	end

	-- Lost during a request: the driver would repeat this write, and the second try would work.
	client:runCommand("configureFailPoint", "failCommand", "mode", { times = 1 },
		"data", { failCommands = { "insert" }, closeConnection = true })
	assert(t.raised(db.once.safe_insert, db.once, { _id = 1 }) == socket_error)
	same("0", db.once:find():count())

	local uri, cut = relay()
	local relayed = mongo.client { uri = uri }.session
	assert(relayed.idle:safe_insert { _id = 1 })
	cut()
	assert(relayed.idle:safe_insert { _id = 2 })
	assert(relayed:run_transaction(function()
		relayed.idle:safe_insert { _id = 3 }
		cut()
		relayed.idle:safe_insert { _id = 4 }
	end):find "and with it the open transaction")
	same("2", db.idle:find():count())

	-- Writes that nobody waits for outlive their service, and then its connections close.
	local function connections()
		return db.connection:runCommand("currentOp", 1, "$all", true, "appName", "holder").inprog[1] ~= nil
	end
	local holder = service.new("holder", function(port)
		local own = require("skynet.db.mongo").client { uri = ("mongodb://127.0.0.1:%d/?appName=holder"):format(port) }
		require("skynet").dispatch("lua", function()
			for i = 1, 200 do own.session.last:insert { _id = i } end
			require("skynet").exit()
		end)
	end, t.port)
	assert(connections())
	skynet.send(holder, "lua")
	t.eventually(function() return db.last:find():count() == 200 and not connections() end)

	t.server "stop"
	fails("connection refused", mongo.client, { port = t.port })
	t.server "start"
	t.eventually(function() return mongo.client { uri = uri }:runCommand "hello".isWritablePrimary end)
	same("{_id=200}", db.last:findOne { _id = 200 })
end)
