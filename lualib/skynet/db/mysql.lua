-- A client for MySQL and MariaDB. A request yields. An SQL error is returned, and a lost connection raises.
local core = require "skynet.db.mysql.core"
local queue = require "skynet.queue"

-- So many waiting requests call the overload function.
local OVERLOAD_REQUESTS = 1024

---@class mysql.Options
---@field host? string
---@field port? integer
---@field user? string
---@field password? string
---@field database? string
---@field charset? string the server's by default
---@field tls? true|db.TLS
---@field compact_arrays? boolean rows are lists, instead of keyed by column name
---@field on_connect? fun(db: mysql.Connection) runs first on each new connection
---@field overload? fun(overloaded: boolean) told when requests pile up, and when they are done

---@alias mysql.Result table rows, a status, a list of those marked multiresultset, or an error marked badresult
---@alias mysql.Statement { prepare_id: integer, param_count: integer, field_count: integer, params: table[], fields: table[] }

---A client for MySQL and MariaDB. The module also holds a connection's methods, as in db:query(sql).
---A request yields. An SQL error is returned, and a lost connection raises.
---@class mysql.Connection
---@field compact boolean?
---@field package link mysql.core.Connection
---@field package options mysql.Options
---@field package in_turn fun(f: function, ...: any): any
---@field package waiting integer
---@field package overloaded boolean
---@field package connecting boolean
---@field package version string
local mysql = { _VERSION = "0.14" }
local connection_metatable = { __index = mysql }

---Needs the turn, so that the queries of on_connect come before all others.
---@param self mysql.Connection
local function connect(self)
	if self.connecting then error("the mysql connection was lost during on_connect", 0) end
	self.version = self.link:connect()
	local prepared = false
	self.connecting = true
	local _ <close> = setmetatable({}, { __close = function()
		self.connecting = false
		if not prepared then pcall(self.link.drop, self.link) end
	end })
	if self.options.on_connect then self.options.on_connect(self) end
	self.link:resume()
	prepared = true
end

---@param self mysql.Connection
---@param failures integer how often the connection had failed when the request was made
---@param method string
---@param ... any
---@return mysql.Result
local function exchange(self, failures, method, ...)
	local link = self.link
	-- The request may have been meant for a transaction that is gone.
	if link:failures() ~= failures then error(require("skynet.socketchannel").error) end
	local result = link[method](link, self.compact, ...)
	if result then return result end
	connect(self)
	return link[method](link, self.compact, ...) or error(require("skynet.socketchannel").error)
end

---@param self mysql.Connection
---@param change integer
local function count_waiting(self, change)
	self.waiting = self.waiting + change
	local overloaded = self.waiting > (self.overloaded and 0 or OVERLOAD_REQUESTS)
	if overloaded == self.overloaded then return end
	self.overloaded = overloaded
	require("skynet").fork(self.options.overload, overloaded)
end

---@param self mysql.Connection
---@param ... any a method of the link, and its arguments
---@return mysql.Result
local function request(self, ...)
	if self.options.overload then count_waiting(self, 1) end
	local _ <close> = self.options.overload and setmetatable({}, { __close = function() count_waiting(self, -1) end })
	return self.in_turn(exchange, self, self.link:failures(), ...)
end

---Connects. Yields, and raises if it cannot connect or log in.
---@param options mysql.Options
---@return mysql.Connection
function mysql.connect(options)
	local self = setmetatable({
		link = core.new(options), options = { on_connect = options.on_connect, overload = options.overload },
		compact = options.compact_arrays, in_turn = queue(), waiting = 0, overloaded = false,
	}, connection_metatable)
	self.in_turn(connect, self)
	return self
end

---Runs SQL. Put users' values in with prepare and execute, or with quote_sql_str.
---@param sql string one or more statements
---@return mysql.Result
function mysql:query(sql)
	if type(sql) ~= "string" then error("the query must be a string, got " .. type(sql), 2) end
	return request(self, "query", sql)
end

---Prepares a statement, with a ? for each value.
---@param sql string
---@return mysql.Statement|mysql.Result # a statement stays good across reconnections
function mysql:prepare(sql)
	if type(sql) ~= "string" then error("the statement must be a string, got " .. type(sql), 2) end
	return request(self, "prepare", sql)
end

---@param statement mysql.Statement|mysql.Result
---@return integer
local function id_of(statement)
	return statement.prepare_id or error("the statement was not prepared: " .. tostring(statement.err), 3)
end

---Runs a prepared statement. Raises for a wrong number of values, or if prepare had failed.
---@param statement mysql.Statement
---@param ... string|number|boolean|nil one for each placeholder
---@return mysql.Result
function mysql:execute(statement, ...)
	local id, given = id_of(statement), select("#", ...)
	if given ~= statement.param_count then error(("require stmt.param_count %d get arg_num %d"):format(statement.param_count, given), 2) end
	return request(self, "execute", id, ...)
end

---Resets a statement on the server.
---@param statement mysql.Statement
---@return mysql.Result
function mysql:stmt_reset(statement) return request(self, "reset", id_of(statement)) end

---Frees a statement.
---@param statement mysql.Statement
function mysql:stmt_close(statement) self.in_turn(self.link.forget, self.link, id_of(statement)) end

---Checks the connection.
---@return mysql.Result
function mysql:ping() return request(self, "ping") end

---Returns the server's version.
---@return string
function mysql:server_ver() return self.version end

---Sets whether rows are lists, instead of keyed by column name.
---@param compact boolean
function mysql:set_compact_arrays(compact) self.compact = compact end

---Closes the connection. Requests that still wait raise.
function mysql:disconnect() self.link:close() end

local ESCAPES = {
	["\0"] = "0", ["\b"] = "b", ["\t"] = "t", ["\n"] = "n", ["\r"] = "r", ["\26"] = "Z", ["\\"] = "\\", ["'"] = "'", ['"'] = '"',
}
for character, letter in pairs(ESCAPES) do ESCAPES[character] = "\\" .. letter end

---Escapes a value for a query.
---@param text string|number
---@return string # an SQL string, with its quotes
function mysql.quote_sql_str(text) return "'" .. string.gsub(text, "[%c\\'\"]", ESCAPES) .. "'" end

return mysql
