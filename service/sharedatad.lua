-- Runs the source that sharedata and sharetable are given, apart from the globals and the memory limit of the caller.
local skynet = require "skynet"
local sharedata = require "skynet.sharedata.core"
local sharetable = require "skynet.sharetable.core"

skynet.cache.mode "OFF"

---@param name string
---@param source string Lua text, or "@" and a file name
---@param globals table
---@param ... any
---@return any
local function run(name, source, globals, ...)
	local known = {}
	for module in pairs(package.loaded) do known[module] = true end
	-- What the source requires is data too, so the next load must read it anew.
	local _ <close> = setmetatable({}, { __close = function()
		for module in pairs(package.loaded) do
			if not known[module] and not module:find "^skynet%." then package.loaded[module] = nil end
		end
	end })
	local chunk, problem
	if source:sub(1, 1) == "@" then
		chunk, problem = loadfile(source:sub(2), "bt", globals)
	else
		chunk, problem = load(source:gsub("^\239\187\191", ""), "=" .. name, "bt", globals)
	end
	return (chunk or error(problem, 0))(...)
end

skynet.start(function()
	skynet.dispatch("lua", function(_, _, action, name, source, ...)
		local globals = setmetatable({}, { __index = _G })
		local result = run(name, source, globals, ...)
		if action ~= "sharetable" then
			sharedata[action](name, type(result) == "table" and result or globals)
		elseif type(result) == "table" then
			sharetable.publish(name, result, true)
		else
			error(("Not a table, it's a %s: that is what '%s' returned"):format(type(result), name), 0)
		end
		skynet.ret()
	end)
end)
