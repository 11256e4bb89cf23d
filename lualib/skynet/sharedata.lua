-- Read-only tables that the node holds once. Each service sees an update from its next message on.
local skynet = require "skynet"
local core = require "skynet.sharedata.core"

---@class skynet.sharedata
local sharedata = { query = core.query, deepcopy = core.deepcopy, flush = core.flush }

---@alias sharedata.Content table|string|nil a table, Lua source, or "@" and a file name

---@param action "new"|"update"
---@param name string
---@param content sharedata.Content
---@param ... any
local function write(action, name, content, ...)
	if type(content) == "string" then
		skynet.call(skynet.uniqueservice "sharedatad", "lua", action, name, content, ...)
	elseif content == nil or type(content) == "table" then
		core[action](name, content or {})
		require("luanet.provenance").shared("sharedata", name, content)
	else
		error("Unknown data type " .. type(content), 3)
	end
end

---Shares a copy of a table. Source yields, and gives the table that it returns, or else the globals that it sets. Raises if the
---name is taken, for a key that is no string or integer, and for a value such as a function.
---@param name string
---@param content sharedata.Content
---@param ... any for the source
function sharedata.new(name, content, ...) write("new", name, content, ...) end

---As new, for a name that may be taken. If it raises, the old version stays.
---@param name string
---@param content sharedata.Content
---@param ... any for the source
function sharedata.update(name, content, ...) write("update", name, content, ...) end

---Frees the name. Services that have the data keep its last version.
---@param name string
function sharedata.delete(name)
	core.delete(name)
	require("luanet.provenance").shared("sharedata", name, nil)
end

return sharedata
