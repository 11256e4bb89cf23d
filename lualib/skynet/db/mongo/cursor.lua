-- The cursors of skynet.db.mongo. Nothing is asked of the server before hasNext or count.
local bson = require "bson"

local M = {}

---@param fields table<string, any>
---@return any ... keys and values in turn
function M.flatten(fields)
	local words = {}
	for key, value in pairs(fields) do words[#words + 1], words[#words + 2] = key, value end
	return table.unpack(words)
end

---@class mongo.Cursor
---@field package collection mongo.Collection
---@field package settings table the fields of a find command, or what the methods add to a pipeline
---@field package pipeline table[]? set for an aggregation, with its options
---@field package options table?
---@field package id integer? nil before the first batch, and 0 after the last
---@field package batch table[]
---@field package position integer
---@field limit fun(self: mongo.Cursor, count: integer): mongo.Cursor sets the most documents to return
---@field skip fun(self: mongo.Cursor, count: integer): mongo.Cursor leaves out the first documents
---@field hint fun(self: mongo.Cursor, index: string|table): mongo.Cursor names the index to use
---@field maxTimeMS fun(self: mongo.Cursor, milliseconds: integer): mongo.Cursor limits the server's time
---@field batchSize fun(self: mongo.Cursor, count: integer): mongo.Cursor sets how many documents come at a time
local Cursor = {}
Cursor.__index = Cursor

for _, setting in ipairs { "skip", "limit", "hint", "maxTimeMS", "batchSize" } do
	Cursor[setting] = function(self, value)
		self.settings[setting] = value
		return self
	end
end

---Sets the order, as in { score = -1 }.
---@param order table
---@param ... table with more, each has one key, and their order counts
---@return mongo.Cursor
function Cursor:sort(order, ...)
	if ... then
		local words = {}
		for i, key in ipairs { order, ... } do words[2 * i - 1], words[2 * i] = M.flatten(key) end
		order = bson.encode_order(table.unpack(words))
	end
	self.settings.sort = order
	return self
end

---@param self mongo.Cursor
---@param ... any
---@return table reply
local function ask(self, ...)
	local reply = self.collection.database:runCommand(...)
	if reply.ok ~= 1 then error(reply.errmsg or "Reply from mongod error", 0) end
	return reply
end

---@param self mongo.Cursor
---@param added string[] the settings that become stages
---@param last_stage? table
---@return table reply
local function aggregate(self, added, last_stage)
	local stages = table.move(assert(self.pipeline), 1, #self.pipeline, 1, {})
	for _, setting in ipairs(added) do
		local value = self.settings[setting]
		if value and value ~= 0 then stages[#stages + 1] = { ["$" .. setting] = value } end
	end
	stages[#stages + 1] = last_stage
	local fields = { cursor = { batchSize = self.settings.batchSize }, hint = self.settings.hint, maxTimeMS = self.settings.maxTimeMS }
	for option, value in pairs(self.options or {}) do fields[option] = value end
	-- An empty list would be encoded as a document.
	return ask(self, "aggregate", self.collection.name, "pipeline", stages[1] and stages or { { ["$match"] = {} } }, M.flatten(fields))
end

---@param self mongo.Cursor
---@param id integer?
---@return table reply
local function fetch(self, id)
	local name, size = self.collection.name, self.settings.batchSize
	if id then return ask(self, "getMore", bson.int64(id), M.flatten { collection = name, batchSize = size ~= 0 and size or nil }) end
	if self.pipeline then return aggregate(self, { "sort", "skip", "limit" }) end
	return ask(self, "find", name, M.flatten(self.settings))
end

---Says whether a document is left. Yields when it needs the next batch. Raises if the server refuses.
---@return boolean
function Cursor:hasNext()
	while not self.batch[self.position] and self.id ~= 0 do
		local result = fetch(self, self.id).cursor
		self.id, self.batch, self.position = result.id, result.firstBatch or result.nextBatch, 1
	end
	return self.batch[self.position] ~= nil
end

---Returns the next document. Raises unless hasNext came first.
---@return table
function Cursor:next()
	local document = self.batch[self.position]
	if not document and self.id ~= 0 then error("Call hasNext first", 2) end
	self.position = self.position + 1
	return document
end

---Counts the documents that match. Yields. Raises if the server refuses.
---@param within_skip_and_limit? boolean
---@return integer
function Cursor:count(within_skip_and_limit)
	if self.pipeline then
		local counted = aggregate(self, within_skip_and_limit and { "skip", "limit" } or {}, { ["$count"] = "n" }).cursor.firstBatch[1]
		return counted and counted.n or 0
	end
	local settings = self.settings
	local fields = { query = settings.filter, hint = settings.hint, maxTimeMS = settings.maxTimeMS }
	if within_skip_and_limit then fields.skip, fields.limit = settings.skip, settings.limit end
	return ask(self, "count", self.collection.name, M.flatten(fields)).n
end

---Frees the server's side of a cursor that was not read to its end.
function Cursor:close()
	if not self.id or self.id == 0 then return end
	self.collection.database:send_command("killCursors", self.collection.name, "cursors", { bson.int64(self.id) })
	self.id = 0
end

---Returns a cursor over the documents that match. The server is not asked before hasNext or count.
---@param collection mongo.Collection
---@param query? table
---@param projection? table
---@return mongo.Cursor
function M.find(collection, query, projection)
	local settings = { filter = bson.encode(query or {}), projection = projection and bson.encode(projection) or nil }
	return setmetatable({ collection = collection, settings = settings, batch = {}, position = 1 }, Cursor)
end

---Returns a cursor over the results of a pipeline.
---@param collection mongo.Collection
---@param pipeline table[]
---@param options? table more fields of the aggregate command
---@return mongo.Cursor
function M.aggregate(collection, pipeline, options)
	local stages = table.move(pipeline, 1, #pipeline, 1, {})
	return setmetatable({ collection = collection, settings = {}, pipeline = stages, options = options, batch = {}, position = 1 }, Cursor)
end

return M
