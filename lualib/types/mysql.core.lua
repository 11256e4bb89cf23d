---@meta skynet.db.mysql.core

---Its requests take compact_arrays first, and return nothing if connect must come before them.
---@class mysql.core.Connection
---@field connect fun(self: self): string the server's version
---@field resume fun(self: self) gives a new connection the settings of the last
---@field query fun(self: self, compact: boolean?, sql: string): table?
---@field prepare fun(self: self, compact: boolean?, sql: string): table?
---@field execute fun(self: self, compact: boolean?, id: integer, ...: any): table?
---@field reset fun(self: self, compact: boolean?, id: integer): table?
---@field ping fun(self: self): table?
---@field forget fun(self: self, id: integer) closes a statement
---@field failures fun(self: self): integer how often the connection has failed
---@field drop fun(self: self) ends the present connection only
---@field close fun(self: self)

local core = {}

---@param options mysql.Options
---@return mysql.core.Connection # not yet connected
function core.new(options) end

return core
