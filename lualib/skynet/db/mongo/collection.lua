-- The collections of skynet.db.mongo. A safe_ write yields and tells how it went; the others only queue theirs.
local bson = require "bson"
local cursor = require "skynet.db.mongo.cursor"

local M = { flatten = cursor.flatten }

---@alias mongo.Change { query: table, update: table, upsert: boolean?, multi: boolean? }

---A safe_ write yields, and returns whether it succeeded, why not, and the reply. The other writes only queue theirs,
---and a failure goes to the log. A lost connection raises.
---@class mongo.Collection
---@field connection mongo.Client
---@field database mongo.Database
---@field name string
---@field full_name string
---@field getCollection fun(self: mongo.Collection, name: string): mongo.Collection returns the collection "this one.name"
---@field insert fun(self: mongo.Collection, document: table) adds a document, and gives the table an _id if it has none
---@field batch_insert fun(self: mongo.Collection, documents: table[]) adds several. The list then holds them encoded
---@field insert_many fun(self: mongo.Collection, documents: table[]) is batch_insert
---@field update fun(self: mongo.Collection, query: table, update: table, upsert?: boolean, multi?: boolean) changes what matches
---@field batch_update fun(self: mongo.Collection, changes: mongo.Change[]) makes several updates
---@field delete fun(self: mongo.Collection, query: table, single?: boolean) removes all that match, or one
---@field batch_delete fun(self: mongo.Collection, queries: table[], single?: boolean) makes several deletes
---@field safe_batch_insert fun(self: mongo.Collection, documents: table[]): boolean, string?, table is batch_insert with a result
---@field safe_insert_many fun(self: mongo.Collection, documents: table[]): boolean, string?, table is safe_batch_insert
---Is update with a result.
---@field safe_update fun(self: mongo.Collection, query: table, update: table, upsert?: boolean, multi?: boolean): boolean, string?, table
---@field safe_batch_update fun(self: mongo.Collection, changes: mongo.Change[]): boolean, string?, table is batch_update with a result
---@field safe_delete fun(self: mongo.Collection, query: table, single?: boolean): boolean, string?, table is delete with a result
---Is batch_delete with a result.
---@field safe_batch_delete fun(self: mongo.Collection, queries: table[], single?: boolean): boolean, string?, table
---@field raw_safe_insert fun(self: mongo.Collection, document: any): boolean, string?, table inserts a document as it is
---@field raw_safe_update fun(self: mongo.Collection, statement: table): boolean, string?, table runs one statement of the update command
---@field raw_safe_delete fun(self: mongo.Collection, statement: table): boolean, string?, table runs one statement of the delete command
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
---@return bson.Document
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

---@param change mongo.Change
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

---Adds a document. Unlike insert, it leaves the _id to the server.
---@param document table
---@return boolean ok
---@return string? problem
---@return table reply
function Collection:safe_insert(document) return self:raw_safe_insert(bson.encode(document)) end

---Returns the first document that matches, if any. Yields. Raises if the server refuses.
---@param query? table
---@param projection? table
---@return table?
function Collection:findOne(query, projection)
	local found = self:find(query, projection):limit(1)
	return found:hasNext() and found:next() or nil
end

---Changes or removes one document, which is the reply's value. Yields. Raises without a query, or with neither update nor remove.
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

---Makes several indexes. Yields.
---@param ... table index descriptions, as for createIndex
---@return table reply
function Collection:createIndexes(...) return self.database:runCommand("createIndexes", self.name, "indexes", map({ ... }, index_model)) end

---Makes an index. Yields. Raises if it lists no key.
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

---Removes an index. Yields.
---@param name string or "*" for all
---@return table reply
function Collection:dropIndex(name) return self.database:runCommand("dropIndexes", self.name, "index", name) end

---Removes the collection. Yields.
---@return table reply
function Collection:drop() return self.database:runCommand("drop", self.name) end

return M
