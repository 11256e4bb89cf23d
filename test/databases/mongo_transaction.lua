-- A transaction commits all of its writes or none.
local skynet = require "skynet"
local mongo = require "skynet.db.mongo"
local t = require "support"
local same = t.same

t.main(function()
	local db, admin = mongo.client { port = t.port }.bank, mongo.client { port = t.port }
	assert(db.purse:safe_batch_insert { { _id = "a", gold = 10 }, { _id = "b", gold = 0 } })
	local function give(id, gold) return { _id = id }, { ["$inc"] = { gold = gold } } end
	local function purses() return db.purse:findOne { _id = "a" }.gold, db.purse:findOne { _id = "b" }.gold end
	local function undone(cause, second_half)
		local problem = db:run_transaction(function()
			assert(db.purse:safe_update(give("a", -10)))
			second_half(give("b", 10))
		end)
		assert(tostring(problem):find(cause, 1, true), problem)
		same("10 0", purses())
	end
	local function cut_next(command)
		admin:runCommand("configureFailPoint", "failCommand", "mode", { times = 1 },
			"data", { failCommands = { command }, closeConnection = true })
	end

	-- The server cannot parse an upsert that is no boolean, and leaves the transaction open.
	undone("upsert", function(query, change) db.purse:update(query, change, "yes") end)
	undone("upsert", function(query, change) db.purse:safe_update(query, change, "yes") end)
	undone("nonsense", function(query, change) db.purse:findAndModify { query = query, update = change, nonsense = 1 } end)
	undone("E11000", function() db.purse:insert { _id = "a" } end)
	undone("raised false", function() error(false) end)
	undone("the connection was lost", function(query, change)
		cut_next "update"
		pcall(db.purse.safe_update, db.purse, query, change)
	end)

	-- A write is dropped from the queue when another task's request fails before it.
	local function behind_a_failure(query, change)
		cut_next "count"
		local other
		skynet.fork(function() other = pcall(db.runCommand, db, "count", "purse") end)
		db:send_command("find", "purse", "filter", { ["$where"] = "sleep(500) || true" }, "limit", 1)
		skynet.yield()
		db.purse:update(query, change)
		return function() return other == false end
	end
	undone("a command was not sent", function(query, change) t.eventually(behind_a_failure(query, change)) end)
	undone("socket", behind_a_failure)

	same("nil", db:run_transaction(function()
		db.purse:update(give("a", -10))
		same("0", db:runCommand("find", "purse", "nonsense", 1).ok)
		db.purse:update(give("b", 10))
	end))
	same("0 10", purses())

	-- A failure to close a cursor takes no write along.
	local cursor = db.purse:find():batchSize(1)
	assert(cursor:hasNext())
	cut_next "killCursors"
	cursor:close()
	db.purse:update(give("a", 1))
	same("1 10", purses())
end)
