---@meta skynet.db.redis.core

---@class db.TLS
---@field ca? string a PEM file of authorities, in place of the system's
---@field cert? string a PEM file with the client's certificate
---@field key? string its key, if in another file
---@field server_name? string the host by default
---@field verify? boolean false accepts any server

---@class redis.core.Connection
---@field call fun(self: self, command: string, ...: any): boolean, any whether the reply is no error, and the reply
---@field pipeline fun(self: self, commands: any[][]): { ok: boolean, out: any }[]
---@field close fun(self: self)

---@class redis.core.Watch
---@field subscribe fun(self: self, ...: string)
---@field psubscribe fun(self: self, ...: string)
---@field unsubscribe fun(self: self, ...: string)
---@field punsubscribe fun(self: self, ...: string)
---@field message fun(self: self): string, string, string?
---@field close fun(self: self)

local core = {}

---@param options redis.Options
---@return redis.core.Connection
function core.connect(options) end

---@param options redis.Options
---@param movable? boolean never connects again, notices a silent server, and always has message() raise the loss
---@return redis.core.Watch
function core.watch(options, movable) end

return core
