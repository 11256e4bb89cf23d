-- The collections of skynet.db.mongo. A safe_ write yields and tells how it went; the others only queue theirs.
local bson = require "bson"
local cursor = require "skynet.db.mongo.cursor"

local M = { flatten = cursor.flatten }

---@class mongo.Collection
---@field connection mongo.Client
---@field database mongo.Database
---@field name string
---@field full_name string
---@field [string] function|mongo.Collection
local Collection = { find = cursor.find, aggregate = cursor.aggregate }

local collection_metatable = {
	__index = function(self, name) return Collection[name] or M.of(self, name) end,
	__tostring = function(self) return "[mongo collection : " .. self.full_name .. "]" end,
}

---@param parent mongo.Database|mongo.Collection
---@param name string
---@return mongo.Collection
function M.of(parent, name)
	local made = { connection = parent.connection, database = parent.database, name = name, full_name = parent.full_name .. "." .. name }
	setmetatable(made, collection_metatable)
	-- A collection called "name" or "find" must not replace that field or method.
	if rawget(parent, name) == nil and not Collection[name] then parent[name] = made end
	return made
end

Collection.getCollection = M.of

---@param reply table
---@return boolean ok
---@return string? problem
---@return table reply
function M.verdict(reply)
	local complaint = reply.writeErrors and reply.writeErrors[1] or reply.writeConcernError or reply
	return reply.ok == 1 and not complaint.errmsg, complaint.errmsg, reply
end

---@param document table
---@return userdata
local function with_id(document)
	if document._id == nil then document._id = bson.objectid() end
	return bson.encode(document)
end

---@param list table[]
---@param convert fun(item: table): any
---@param into? table
---@return table[]
local function map(list, convert, into)
	into = into or {}
	for i = 1, #list do into[i] = convert(list[i]) end
	return into
end

---@param change { query: table, update: table, upsert: boolean?, multi: boolean? }
---@return table
local function update_statement(change) return { q = change.query, u = change.update, upsert = change.upsert, multi = change.multi } end

local LIST_NAMES = { insert = "documents", update = "updates", delete = "deletes" }

---Defines a write and its safe_ form.
---@param name string
---@param command "insert"|"update"|"delete"
---@param statements fun(...: any): table[] makes the command's list from the method's arguments
local function define_write(name, command, statements)
	Collection[name] = function(self, ...) self.database:send_command(command, self.name, LIST_NAMES[command], statements(...)) end
	Collection["safe_" .. name] = function(self, ...)
		return M.verdict(self.database:runCommand(command, self.name, LIST_NAMES[command], statements(...)))
	end
end

define_write("insert", "insert", function(document) return { with_id(document) } end)
-- As in skynet, the caller's list ends up holding the encoded documents.
define_write("batch_insert", "insert", function(documents) return map(documents, with_id, documents) end)
define_write("update", "update", function(query, update, upsert, multi)
	return { update_statement { query = query, update = update, upsert = upsert, multi = multi } }
end)
define_write("batch_update", "update", function(changes) return map(changes, update_statement) end)
define_write("delete", "delete", function(query, single) return { { q = query, limit = single and 1 or 0 } } end)
define_write("batch_delete", "delete", function(queries, single)
	return map(queries, function(query) return { q = query, limit = single and 1 or 0 } end)
end)
Collection.insert_many, Collection.safe_insert_many = Collection.batch_insert, Collection.safe_batch_insert

for command, list_name in pairs(LIST_NAMES) do
	Collection["raw_safe_" .. command] = function(self, statement)
		return M.verdict(self.database:runCommand(command, self.name, list_name, { statement }))
	end
end

---Unlike insert, it leaves the _id to the server.
---@param document table
---@return boolean ok
---@return string? problem
---@return table reply
function Collection:safe_insert(document) return self:raw_safe_insert(bson.encode(document)) end

---@param query? table
---@param projection? table
---@return table?
function Collection:findOne(query, projection)
	local found = self:find(query, projection):limit(1)
	return found:hasNext() and found:next() or nil
end

---@param fields table query, and update or remove; also sort, new, fields and upsert
---@return table reply
function Collection:findAndModify(fields)
	if not fields.query or not (fields.update or fields.remove) then error("findAndModify needs query, and update or remove", 2) end
	return self.database:runCommand("findAndModify", self.name, M.flatten(fields))
end

---@param given table the keys in order, each a name or { name = direction }, and the options by name
---@return table
local function index_model(given)
	if #given == 0 then error("Need keys: an index lists them as { { name = 1 }, ... }", 0) end
	local model, words = {}, {}
	for option, value in pairs(given) do
		if type(option) == "string" then model[option] = value end
	end
	for i, key in ipairs(given) do
		words[2 * i - 1], words[2 * i] = next(type(key) == "string" and { [key] = 1 } or key)
	end
	model.key, model.name = bson.encode_order(table.unpack(words)), model.name or table.concat(words, "_")
	return model
end

---@param ... table index descriptions, as for createIndex
---@return table reply
function Collection:createIndexes(...) return self.database:runCommand("createIndexes", self.name, "indexes", map({ ... }, index_model)) end

---@param index table as { "a", { b = -1 }, unique = true }, or one key if options follow
---@param options? table
---@return table reply
function Collection:createIndex(index, options)
	if not options then return self:createIndexes(index) end
	if next(index, (next(index))) ~= nil then error("Use new api for multi-keys: { { a = 1 }, { b = 1 } }", 2) end
	local described = { index }
	for option, value in pairs(options) do described[option] = value end
	return self:createIndexes(described)
end

Collection.ensureIndex = Collection.createIndex

---@param name string or "*" for all
---@return table reply
function Collection:dropIndex(name) return self.database:runCommand("dropIndexes", self.name, "index", name) end

---@return table reply
function Collection:drop() return self.database:runCommand("drop", self.name) end

return M
