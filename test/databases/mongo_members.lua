-- A replica set whose primary knows itself by a port that the client may not reach, as in a container.
local skynet = require "skynet"
local mongo = require "skynet.db.mongo"
local socket = require "skynet.socket"
local t = require "support"
local same = t.same

-- Returns a port, and a function that says where it leads from now on.
local function relay()
	local listener, _, port = socket.listen("127.0.0.1", 0)
	local target
	local function pass(from, to)
		for data in function() return socket.read(from) or nil end do socket.write(to, data) end
		socket.close(to)
	end
	socket.start(listener, function(near)
		local far = target and socket.open("127.0.0.1", target)
		if not far then return socket.close_fd(near) end
		socket.start(near)
		skynet.fork(pass, far, near)
		pass(near, far)
	end)
	return port, function(to) target = to end
end

local function open(port, query) return mongo.client { uri = ("mongodb://127.0.0.1:%d/?%s"):format(port, query) } end

t.main(function()
	local others = {}
	for port in os.getenv "DB_NODES":gmatch "%d+" do table.insert(others, tonumber(port)) end
	local inner, lead_to = relay()
	lead_to(t.port)
	local primary = open(t.port, "directConnection=true")
	local members = { { _id = 0, host = "127.0.0.1:" .. inner } }
	same("1", primary:runCommand("replSetInitiate", { _id = "games", members = members }).ok)
	t.eventually(function() return primary:runCommand "hello".isWritablePrimary end)

	-- Its own name leads nowhere, and then to another server.
	for _, target in ipairs { false, others[1] } do
		lead_to(target)
		assert(mongo.client { port = t.port }.game.gold:safe_insert {})
		assert(open(t.port, "replicaSet=games").game.gold:safe_insert {})
	end
	same("4", primary.game.gold:find():count())

	lead_to(t.port)
	local documents = {}
	for i = 1, 40 do documents[i] = { _id = i } end
	assert(primary.game.many:safe_batch_insert(documents))
	for i, port in ipairs(others) do
		members[i + 1] = { _id = i, host = "127.0.0.1:" .. port, priority = 0, votes = 0, tags = { place = "p" .. i } }
	end
	t.eventually(function() return primary:runCommand("replSetReconfig", { _id = "games", version = 9, members = members }).ok == 1 end)
	local secondaries = { open(others[1], "directConnection=true"), open(others[2], "directConnection=true") }
	for _, secondary in ipairs(secondaries) do t.eventually(function() return secondary:runCommand "hello".secondary end) end
	assert(mongo.client { port = others[1] }.game.gold:safe_insert {})

	-- Returns how much a counter grew on each member while f ran.
	local function growth(counter, f)
		local all, before = { primary, secondaries[1], secondaries[2] }, {}
		local function read(i) return all[i]:runCommand "serverStatus".metrics.commands[counter].total end
		for i = 1, 3 do before[i] = read(i) end
		f()
		return read(1) - before[1], read(2) - before[2], read(3) - before[3]
	end
	local tagged = open(t.port, "readPreference=secondary&readPreferenceTags=place:p2").game
	same("0 0 1", growth("count", function() same("40", tagged.many:find():count()) end))
	same("1 0 0", growth("aggregate", function() tagged.many:aggregate { { ["$out"] = "copy" } }:hasNext() end))
	same("nil", tagged:run_transaction(function() tagged.gold:insert { seen = tagged.many:findOne { _id = 1 } } end))

	-- A cursor stays with its member, though each command has two to choose from.
	local db = open(t.port, "readPreference=secondary&localThresholdMS=5000").game
	same("0", (growth("count", function() db.many:find():count() end)))
	for _ = 1, 8 do
		local sum, cursor, left = 0, db.many:find():batchSize(4), db.many:find():batchSize(4)
		assert(left:hasNext())
		while cursor:hasNext() do sum = sum + cursor:next()._id end
		same("820", sum)
		left:close()
	end
	db:runCommand "ping"
	for _, secondary in ipairs(secondaries) do
		same("nil", secondary:runCommand("aggregate", 1, "cursor", {}, "pipeline", {
			{ ["$currentOp"] = { idleCursors = true } }, { ["$match"] = { type = "idleCursor", ns = "game.many" } },
		}).cursor.firstBatch[1])
	end

	-- wtimeoutMS ends the wait for a member that takes no writes, also at a commit.
	same("1", secondaries[1]:runCommand("fsync", 1, "lock", true).ok)
	db = open(t.port, "w=3&journal=true&wtimeoutMS=200").game
	same('false "waiting for replication timed out"', table.unpack({ db.gold:safe_insert {} }, 1, 2))
	assert(db:run_transaction(function() db.gold:insert {} end))
	secondaries[1]:runCommand "fsyncUnlock"
end)
