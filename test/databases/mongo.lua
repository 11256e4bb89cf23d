local bson = require "bson"
local mongo = require "skynet.db.mongo"
local t = require "support"
local show, raised = t.show, t.raised

-- Leaves out what differs from run to run.
local function steady(reply)
	reply["$clusterTime"], reply.operationTime, reply.opTime, reply.electionId = nil, nil, nil, nil
	return reply
end

-- skynet has tabs in some of its texts.
local function spaced(value) return (tostring(value):gsub("\t", " ")) end

local function verdict(ok, problem, reply) return ok, problem, steady(reply) end

local function all(cursor, field)
	local found = {}
	while cursor:hasNext() do
		local document = cursor:next()
		found[#found + 1] = field and document[field] or document
	end
	return found
end

t.main(function()
	local client = mongo.client { rs = { { host = "127.0.0.1", port = t.port, username = "player", password = "secret", authdb = "admin" } } }
	local db = client.game
	db:runCommand "dropDatabase"
	local heroes = db.heroes
	show("names", spaced(db), spaced(heroes), heroes.full_name, db:getCollection "x".name, client:getDB "other".name)
	local hero = { _id = 1, id = 1 << 60, rate = 0.5, tags = { "a", "b" }, at = { x = 1 }, gone = mongo.null }
	show("safe_insert", verdict(heroes:safe_insert(hero)))
	show("findOne", heroes:findOne { _id = 1 }, heroes:findOne({}, { rate = 1 }), heroes:findOne { _id = 0 })
	show("a duplicate", verdict(heroes:safe_insert { _id = 1 }))
	local document = { name = "kit", born = bson.date(86400) }
	show("insert", heroes:insert(document), (mongo.type(document._id)), mongo.type(heroes:findOne { name = "kit" }.born))
	show("update", verdict(heroes:safe_update({ _id = 2 }, { ["$set"] = { level = 3 } }, true)))
	heroes:update({}, { ["$inc"] = { level = 1 } }, false, true)
	show("of several", all(heroes:find():sort { level = -1 }, "level"))
	show("batch_update", verdict(heroes:safe_batch_update { { query = { _id = 1 }, update = { ["$set"] = { a = 1 } } },
		{ query = { _id = 3 }, update = { b = 2 }, upsert = true } }))
	show("findAndModify", steady(heroes:findAndModify { query = { _id = 2 }, update = { ["$inc"] = { level = 10 } }, new = true }))
	heroes:delete({ name = "kit" }, true)
	show("delete", verdict(heroes:safe_batch_delete { { _id = 1 }, { _id = 9 } }))
	show("raw", verdict(heroes:raw_safe_delete(bson.encode { q = {}, limit = 0 })))

	local rows = {}
	for i = 1, 250 do rows[i] = { _id = i, group = i % 3 } end
	show("batch_insert", db.rows:safe_batch_insert(rows), type(rows[1]))
	show("batches", #all(db.rows:find()), #all(db.rows:find():batchSize(7)), #all(db.rows:find():limit(120)), all(db.rows:find { group = 9 }))
	local page = db.rows:find { _id = { ["$gt"] = 10 } }:sort({ group = -1 }, { _id = 1 }):skip(2):limit(3)
	show("a page", page:count(), page:count(true), all(page, "_id"))
	local open = db.rows:find():batchSize(2)
	show("next", spaced(raised(open.next, open)), open:hasNext(), open:next(), open:close())
	local totals = db.rows:aggregate { { ["$group"] = { _id = "$group", n = { ["$sum"] = 1 } } } }:sort { _id = 1 }:skip(1)
	show("aggregate", totals:count(), all(totals), #all(db.rows:aggregate({ { ["$match"] = {} } }, { cursor = { batchSize = 10 } })))
	show("refusals", raised(db.rows.findOne, db.rows, { a = { ["$odd"] = 1 } }), steady(db:runCommand "nonsense"))

	show("indexes", steady(db.rows:createIndex { "group", { _id = -1 }, unique = true }), db.rows:ensureIndex({ x = 1 }, { sparse = true }).ok)
	local names = {}
	for i, index in ipairs(db:runCommand("listIndexes", "rows").cursor.firstBatch) do names[i] = index.name end
	show("their names", names, steady(db.rows:dropIndex "x_1"), steady(db.rows:drop()))
	local guest = mongo.client { host = "127.0.0.1", port = t.port }
	show("logging in late", client.admin:auth("player", "secret"), guest.admin:auth("player", "wrong"))
	client:disconnect()
	show("closed", (pcall(heroes.findOne, heroes)))
end)
