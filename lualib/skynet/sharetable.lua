-- Read-only tables that the node holds once. A service keeps the version that it has until it calls update.
local skynet = require "skynet"
local core = require "skynet.sharetable.core"

local sharetable = { query = core.query, update = core.update }

---Shares the table that a file returns, under the file's name. Yields.
---@param filename string
---@param ... any for the chunk
function sharetable.loadfile(filename, ...) sharetable.loadstring(filename, "@" .. filename, ...) end

---Shares the table that a chunk returns. Yields.
---@param name string
---@param source string
---@param ... any for the chunk
function sharetable.loadstring(name, source, ...)
	skynet.call(skynet.uniqueservice "sharedatad", "lua", "sharetable", name, source, ...)
end

---Shares a copy of a table, without its metatables.
---@param name string
---@param content table
function sharetable.loadtable(name, content)
	core.publish(name, content, false)
	require("luanet.provenance").shared("sharetable", name, content)
end

---@param names? string[] all by default
---@return table<string, table> # the latest version of each that exists
function sharetable.queryall(names)
	local found = {}
	for _, name in ipairs(names or core.names()) do found[name] = core.query(name) end
	return found
end

return sharetable
