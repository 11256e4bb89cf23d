-- A MongoDB client. client.name is a database, and database.name a collection.
local bson = require "bson"
local core = require "skynet.db.mongo.core"
local collection = require "skynet.db.mongo.collection"

---@class mongo.Options
---@field host? string
---@field port? integer
---@field rs? mongo.Options[] members of a replica set, in place of host and port
---@field uri? string a connection string, in place of those
---@field username? string
---@field password? string
---@field authdb? string "admin" by default
---@field authmod? "scram_sha1"|"scram_sha256" by default, the best that the server has
---@field tls? true|db.TLS
---@field overload? fun(overloaded: boolean) told when requests pile up, and when they are done

---@class skynet.db.mongo
local mongo = { null = bson.null, minkey = bson.minkey, maxkey = bson.maxkey, type = bson.type }

---The transaction that each coroutine is in, with the client that it belongs to.
---@type table<thread, { client: mongo.Client, handle: lightuserdata }>
local transactions = setmetatable({}, { __mode = "k" })

---@class mongo.Database
---@field connection mongo.Client
---@field database mongo.Database
---@field name string
---@field full_name string
---@field getCollection fun(self: mongo.Database, name: string): mongo.Collection returns a collection, even one named like a method
---@field [string] mongo.Collection
local Database = { getCollection = collection.of }

local database_metatable = {
	__index = function(self, name) return Database[name] or collection.of(self, name) end,
	__tostring = function(self) return "[mongo db : " .. self.name .. "]" end,
}

---@param self mongo.Database
---@param method "run"|"send"
---@param command string
---@param value any
---@param ... any
---@return any reply
local function submit(self, method, command, value, ...)
	local client, open = self.connection, transactions[coroutine.running()]
	local handle = open and open.client == client and open.handle or nil
	return client.__link[method](client.__link, handle, self.name, command, value or 1, ...)
end

---Runs a command. Yields. A refusal is in the reply, and a lost connection raises.
---@param command string
---@param ... any its value, 1 by default, and then keys and values in order
---@return table reply whose ok is 1 on success
function Database:runCommand(command, ...) return submit(self, "run", command, ...) end

---As runCommand, without waiting. A failure goes to the log.
---@param command string
---@param ... any
---@return { ok: 1 }
function Database:send_command(command, ...)
	submit(self, "send", command, ...)
	return { ok = 1 }
end

---Makes the whole client act as a user of this database. Yields.
---@param user string
---@param password string
---@return boolean accepted
function Database:auth(user, password) return self.connection.__link:login(self.name, user, password) end

---Runs body, and commits what its coroutine did through this client, or undoes that if body raises or a write fails. Needs a
---replica set. Raises inside another transaction.
---@param body fun()
---@return any problem nil if it committed
function Database:run_transaction(body)
	local client, thread = self.connection, coroutine.running()
	if transactions[thread] then error("a mongo transaction cannot begin inside another", 2) end
	local handle = core.transaction()
	transactions[thread] = { client = client, handle = handle }
	local ok, problem = xpcall(body, debug.traceback)
	transactions[thread] = nil
	local finished, refusal = pcall(client.__link.finish, client.__link, handle, ok)
	-- It waited behind a request that failed, and the server still holds the transaction's locks.
	if not finished then pcall(client.__link.finish, client.__link, handle, false) end
	if ok then return refusal end
	return problem or "the transaction's function raised false"
end

---@class mongo.Client
---@field host string
---@field port integer
---@field __link mongo.core.Connection its name leaves the usual ones to databases
---@field [string] mongo.Database
local Client = {}

local client_metatable = {
	__index = function(self, name) return Client[name] or Client.getDB(self, name) end,
	__tostring = function(self) return ("[mongo client : %s:%s]"):format(self.host, self.port) end,
}

---Returns a database, even one named like a method.
---@param name string
---@return mongo.Database
function Client:getDB(name)
	local database = { connection = self, name = name, full_name = name }
	database.database = database
	return setmetatable(database, database_metatable)
end

---Runs a command on the admin database.
---@param ... any
---@return table
function Client:runCommand(...) return self:getDB "admin":runCommand(...) end

---Makes the client act as no user. Yields.
---@return boolean
function Client:logout() return self.__link:login() end

---Closes the connection. Yields until the earlier commands are done.
function Client:disconnect()
	pcall(self.__link.finish, self.__link)
	self.__link:close()
end

---The fields of each kind of bulk operation: what the server calls them, and what the caller does.
local BULK_FIELDS = {
	insert = { document = "insert" },
	update = { filter = "filter", updateMods = "update", multi = "multi", upsert = "upsert", hint = "hint",
		constants = "constants", collation = "collation", arrayFilters = "arrayFilters" },
	delete = { filter = "filter", multi = "multi", hint = "hint", collation = "collation" },
}

---Writes to several collections in one command. Needs MongoDB 8. Yields. Raises for an unknown op.
---@param operations table[] each has op, collection as "database.name", and the fields of that op
---@param comment? any
---@param ordered? boolean
---@param skip_validation? boolean
---@param errors_only? boolean
---@return boolean ok
---@return string? problem
---@return table reply
---@return integer[]? failed places in the reply's results
function Client:bulkWrite(operations, comment, ordered, skip_validation, errors_only)
	local encoded, namespaces, place_of = {}, {}, {}
	for i, operation in ipairs(operations) do
		local fields = {}
		for key, given_as in pairs(BULK_FIELDS[operation.op] or error(("operation %d has the unknown op %s"):format(i, operation.op), 2)) do
			fields[key] = operation[given_as]
		end
		if not place_of[operation.collection] then
			place_of[operation.collection] = #namespaces
			table.insert(namespaces, { ns = operation.collection })
		end
		encoded[i] = bson.encode_order(operation.op, place_of[operation.collection], collection.flatten(fields))
	end
	local ok, problem, reply = collection.verdict(self:runCommand("bulkWrite", 1, collection.flatten {
		ops = encoded, nsInfo = namespaces, comment = comment, ordered = ordered,
		bypassDocumentValidation = skip_validation, errorsOnly = errors_only,
	}))
	if (reply.nErrors or 0) == 0 then return ok, problem, reply, nil end
	local failed, texts = {}, { problem }
	for i, result in ipairs(reply.cursor.firstBatch) do
		if result.ok ~= 1 then failed[#failed + 1], texts[#texts + 1] = i, result.errmsg end
	end
	return ok, table.concat(texts, ";") .. ";", reply, failed
end

---Connects. Yields, and raises if it cannot connect or log in.
---@param options mongo.Options
---@return mongo.Client
function mongo.client(options)
	local link, first = core.connect(options), options.rs and options.rs[1] or options
	return setmetatable({ __link = link, host = first.host or "127.0.0.1", port = first.port or 27017 }, client_metatable)
end

---skynet asks for this before run_transaction, which is always there in luanet. Raises for any other extension.
---@param extension "transaction"
function mongo.enable(extension)
	if extension ~= "transaction" then error(("there is no mongo extension '%s'"):format(extension), 2) end
end

return mongo
