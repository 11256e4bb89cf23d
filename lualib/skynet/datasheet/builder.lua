-- Publishes datasheets: shared tables whose keys are strings or form a list.
local core = require "skynet.datasheet.core"

local builder = { compile = core.dump }

---@param content table|string
---@return table
local function as_table(content)
	if type(content) == "string" then return core.undump(content) end
	return content
end

---Raises if the name is taken.
---@param name string
---@param content table|string a table, or the result of compile
function builder.new(name, content) core.new(name, as_table(content)) end

---Raises if there is no such sheet. Each reader sees the change from its next message on.
---@param name string
---@param content table|string
function builder.update(name, content) core.update(name, as_table(content)) end

return builder
