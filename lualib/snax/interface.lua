-- Runs a snax file, and lists its methods. Messages name a method by its place in that list.
local skynet = require "skynet"

local SYSTEM_METHODS = { "init", "exit", "hotfix", "profile" }

---@alias snax.Method [integer, "system"|"accept"|"response", string, function?] id, group, name and body
---@alias snax.Loader fun(path: string, name: string, globals: table): function, string?

---@type snax.Loader
local function load_from_path(path, name, globals)
	local problems = {}
	for template in path:gmatch "[^;]+" do
		local chunk, problem = loadfile(template:gsub("%?", function() return name end), "bt", globals)
		if chunk then return chunk, template end
		problems[#problems + 1] = problem
	end
	error(("cannot load the snax service '%s':\n\t%s"):format(name, table.concat(problems, "\n\t")), 0)
end

---@param methods snax.Method[]
---@param group "accept"|"response"
---@return table # adds each function that is assigned to it to methods
local function collector(methods, group)
	local defined = {}
	return setmetatable({}, { __newindex = function(_, name, body)
		if type(name) ~= "string" then error(group .. " method only support string", 2) end
		if type(body) ~= "function" then error(("%s.%s must be function"):format(group, name), 2) end
		if defined[name] then error(("%s.%s duplicate definition"):format(group, name), 2) end
		defined[name], methods[#methods + 1] = true, { #methods + 1, group, name, body }
	end })
end

---Lists the methods of a snax file. Raises if it cannot be loaded, or defines a method twice.
---@param name string
---@param globals table gets the file's globals, other than its methods
---@param loader? snax.Loader
---@return snax.Method[]
---@return string? template the part of the snax setting that found the file
return function(name, globals, loader)
	local methods, system = {}, {}
	for id, method in ipairs(SYSTEM_METHODS) do
		methods[id] = { id, "system", method }
		system[method] = methods[id]
	end
	local path = skynet.getenv "snax" or loader and "" or error("please set snax in config file", 0)
	local chunk, template = (loader or load_from_path)(path, name, globals)

	local own_metatable = getmetatable(globals)
	setmetatable(globals, {
		__index = { accept = collector(methods, "accept"), response = collector(methods, "response") },
		__newindex = function(_, key, value)
			if system[key] and type(value) ~= "function" then error(key .. " must be a function", 2) end
			if system[key] then system[key][4] = value else rawset(globals, key, value) end
		end,
	})
	local ok, problem = xpcall(chunk, debug.traceback)
	setmetatable(globals, own_metatable)
	if not ok then error(problem, 0) end
	return methods, template
end
