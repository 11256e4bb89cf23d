---@meta luanet.entity

---A string of 1 to 255 bytes, or an integer. 7 and "7" are the same id.
---@alias luanet.EntityId string|integer

---One service for each kind and id in the whole cluster, with a table that is stored. A kind is the name of a service file.
---@class luanet.entity
local entity = {}

---Calls the entity with a "lua" message, and starts it if need be. Yields. A call that fails may have run, and is not repeated.
---Raises for an unknown kind or a bad id, and as skynet.call does.
---@param kind string
---@param id luanet.EntityId
---@param ... any
---@return any ...
function entity.call(kind, id, ...) end

---Sends the entity a "lua" message, and starts it if need be. Raises for an unknown kind or a bad id.
---@param kind string
---@param id luanet.EntityId
---@param ... any
function entity.send(kind, id, ...) end

---Says whether the entity is running, and does not start it. Yields if another node must be asked.
---@param kind string
---@param id luanet.EntityId
---@return boolean
function entity.running(kind, id) end

---In an entity, returns its table: the same one each time. Yields the first time, and raises if the store cannot be read.
---@param defaults? table copies of its fields fill those that the table lacks at the top level
---@return table
function entity.load(defaults) end

---In an entity, returns once its table, as it is now, is durable. Yields, so other messages are handled meanwhile. Raises if it fails.
function entity.save() end

---In an entity, sets how long it may go without a message before it saves and leaves. The default is five minutes. Raises for less
---than 1 tick.
---@param ticks integer|false false for never
function entity.idle(ticks) end

return entity
