-- Publishes datasheets: shared tables whose keys are strings or form a list.
local core = require "skynet.datasheet.core"
local provenance = require "luanet.provenance"

---@class skynet.datasheet.builder
local builder = {}

---Compiles a table to bytes, whose numbers have 32 bits. Raises for what a sheet cannot hold.
---@param content table
---@return string
function builder.compile(content)
	local bytes = core.dump(content)
	provenance.compiled(content, bytes)
	return bytes
end

---@param write fun(name: string, content: table)
---@param name string
---@param content table|string
local function publish(write, name, content)
	write(name, type(content) == "string" and core.undump(content) or content --[[@as table]])
	provenance.shared("datasheet", name, content)
end

---Publishes a sheet. Raises if the name is taken, or for a key or a value that a sheet cannot hold.
---@param name string
---@param content table|string a table, or the result of compile
function builder.new(name, content) publish(core.new, name, content) end

---Replaces a sheet. Raises if there is no such sheet. Each reader sees the change from its next message on.
---@param name string
---@param content table|string
function builder.update(name, content) publish(core.update, name, content) end

return builder
