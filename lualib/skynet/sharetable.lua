-- Read-only tables that the node holds once. A service keeps the version that it has until it calls update.
local skynet = require "skynet"
local core = require "skynet.sharetable.core"

---@class skynet.sharetable
local sharetable = { query = core.query, update = core.update }

---Shares the table that a file returns, under the file's name. Yields. Raises as loadstring does.
---@param filename string
---@param ... any for the chunk
function sharetable.loadfile(filename, ...) sharetable.loadstring(filename, "@" .. filename, ...) end

---Shares the table that a chunk returns. Yields. Raises if the chunk fails, or the table has a metatable or what loadtable
---refuses.
---@param name string
---@param source string
---@param ... any for the chunk
function sharetable.loadstring(name, source, ...)
	skynet.call(skynet.uniqueservice "sharedatad", "lua", "sharetable", name, source, ...)
end

---Shares a copy of a table, without its metatables. Raises for a value that cannot be shared, such as a function that uses a
---global or an outer local.
---@param name string
---@param content table
function sharetable.loadtable(name, content)
	core.publish(name, content, false)
	require("luanet.provenance").shared("sharetable", name, content)
end

---Queries several tables.
---@param names? string[] all by default
---@return table<string, table> # the latest version of each that exists
function sharetable.queryall(names)
	local found = {}
	for _, name in ipairs(names or core.names()) do found[name] = core.query(name) end
	return found
end

return sharetable
