-- Runs the source of shared data: at first for sharedatad, and again for a reload.
local skynet = require "skynet"

local datasource = {}

---@param source string Lua text, or "@" and a file name
---@param name string
---@param globals table
---@return function? chunk
---@return string? problem
local function compile(source, name, globals)
	if source:sub(1, 1) == "@" then return loadfile(source:sub(2), "bt", globals) end
	return load(source:gsub("^\239\187\191", ""), "=" .. name, "bt", globals)
end

---@param module "sharedata"|"sharetable"|"datasheet"
---@param name string
---@param source string Lua text, or "@" and a file name
---@param ... any for the chunk
---@return table
function datasource.run(module, name, source, ...)
	local known = {}
	for loaded in pairs(package.loaded) do known[loaded] = true end
	-- What the source requires is data too, so the next load must read it anew.
	local _ <close> = setmetatable({}, { __close = function()
		for loaded in pairs(package.loaded) do
			if not known[loaded] and not loaded:find "^skynet%." then package.loaded[loaded] = nil end
		end
	end })
	local globals = setmetatable({}, { __index = _G })
	local chunk, problem = compile(source, name, globals)
	local result = (chunk or error(problem, 0))(...)
	if type(result) == "table" then return result end
	if module == "sharedata" then return globals end
	error(("Not a table, it's a %s: that is what '%s' returned"):format(type(result), name), 0)
end

---@param module "sharedata"|"sharetable"|"datasheet"
---@param name string
---@param source string
---@param args string packed
---@param strict boolean
---@return lightuserdata? # nil if the data is as it was
function datasource.stage(module, name, source, args, strict)
	skynet.cache.mode "OFF"
	return require("skynet." .. module .. ".core").stage(name, datasource.run(module, name, source, skynet.unpack(args)), strict)
end

---@param module "sharedata"|"sharetable"|"datasheet"
---@param name string
---@param text string
---@return boolean # whether text, with the modules as they run now, gives just what is shared
function datasource.gives(module, name, text)
	skynet.cache.mode "ON"
	local core = require("skynet." .. module .. ".core")
	local ran, differs = pcall(function()
		local content = datasource.run(module, name, text)
		-- builder.compile rounds numbers.
		return core.stage(name, content, false) and (not core.dump or core.stage(name, core.undump(core.dump(content))))
	end)
	return ran and not differs
end

return datasource
