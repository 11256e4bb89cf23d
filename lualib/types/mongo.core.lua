---@meta skynet.db.mongo.core

---@class mongo.core.Connection
---@field run fun(self: self, transaction: lightuserdata?, database: string, ...: any): table takes keys and values in turn
---@field send fun(self: self, transaction: lightuserdata?, database: string, ...: any) only queues the command
---@field login fun(self: self, database: string?, user: string?, password: string?): boolean with none, logs out
---@field finish fun(self: self, transaction: lightuserdata?, commit: boolean?): string? why it failed
---@field close fun(self: self)

local core = {}

---@param options mongo.Options
---@return mongo.core.Connection
function core.connect(options) end

---@return lightuserdata # a transaction, which begins with its first command
function core.transaction() end

return core
