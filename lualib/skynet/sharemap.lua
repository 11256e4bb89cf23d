-- A record of a sproto type that one service writes and others follow, on skynet.stm.
local loader = require "sprotoloader"
local stm = require "skynet.stm"

local SCHEMA_SLOT = 0

---@class skynet.sharemap
local sharemap = {}
local schema

---Loads the types for the whole node. Raises if the file is missing or wrong.
---@param filename string
function sharemap.register(filename) loader.register(filename, SCHEMA_SLOT) end

---Makes a record. Raises for an unknown type.
---@param typename string
---@param fields? table
---@return table # reads and writes as fields does; commit() publishes it, and copy() gives what a reader needs
function sharemap.writer(typename, fields)
	schema, fields = schema or loader.load(SCHEMA_SLOT), fields or {}
	local publish = stm.new(schema:encode(typename, fields))
	return setmetatable({
		commit = function() publish(schema:encode(typename, fields)) end,
		copy = function() return stm.copy(publish) end,
	}, { __index = fields, __newindex = fields })
end

---@param _ table
---@param key any
local function refuse_write(_, key) error(("cannot set '%s': a sharemap reader is read-only"):format(key), 2) end

---Follows a record. Writing to the result raises.
---@param typename string
---@param copy lightuserdata from the writer's copy()
---@return table # has the fields as last read; update() reads them again, and returns whether there was a commit
function sharemap.reader(typename, copy)
	schema = schema or loader.load(SCHEMA_SLOT)
	local read, fields = stm.newcopy(copy), {}
	local function refill(msg, sz)
		for key in pairs(fields) do fields[key] = nil end
		return schema:decode(typename, msg, sz, fields)
	end
	read(refill)
	return setmetatable({ update = function() return read(refill) end }, { __index = fields, __newindex = refuse_write })
end

---Is writer:commit().
---@param writer table
function sharemap.commit(writer) writer:commit() end

---Is writer:copy().
---@param writer table
---@return lightuserdata
function sharemap.copy(writer) return writer:copy() end

---Is reader:update().
---@param reader table
---@return boolean changed
function sharemap.update(reader) return reader:update() end

return sharemap
