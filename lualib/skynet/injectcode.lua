-- Runs source text as if it stood in a function that is on a coroutine's stack.

---@alias Variable { get: (fun(): any), set: fun(value: any) }

---@param thread thread
---@param from_bottom integer the frame's distance from the oldest, which deeper calls do not change
---@return integer # its level for the caller
local function level_of(thread, from_bottom)
	local depth = 0
	while debug.getinfo(thread, depth + 1, "l") do depth = depth + 1 end
	return depth - from_bottom - (thread == coroutine.running() and 1 or 0)
end

---@param thread thread
---@param from_bottom integer
---@return table<string, Variable>
local function variables_of(thread, from_bottom)
	local variables = {}
	local fn = debug.getinfo(thread, level_of(thread, from_bottom), "f").func
	for index = 1, debug.getinfo(fn, "u").nups do
		variables[debug.getupvalue(fn, index)] = {
			get = function() return (select(2, debug.getupvalue(fn, index))) end,
			set = function(value) debug.setupvalue(fn, index, value) end,
		}
	end
	for index = 1, math.huge do
		local name = debug.getlocal(thread, level_of(thread, from_bottom), index)
		if not name then break end
		variables[name] = {
			get = function() return (select(2, debug.getlocal(thread, level_of(thread, from_bottom), index))) end,
			set = function(value) debug.setlocal(thread, level_of(thread, from_bottom), index, value) end,
		}
	end
	return variables
end

---Runs source text in the scope of a function that is under way. An error is returned.
---@param source string may read and set the function's locals and upvalues
---@param thread? thread the running one by default
---@param level? integer 0 is the caller, or the newest function of another coroutine
---@param extras? table more names for the source
---@return boolean ok
---@return any ... its results, or its error
return function(source, thread, level, extras)
	thread, extras = thread or coroutine.running(), extras or {}
	local from_bottom = level_of(thread, 0) - (level or 0) - (thread == coroutine.running() and 2 or 0)
	if from_bottom < 0 then return false, "Invalid level" end
	local variables = variables_of(thread, from_bottom)
	local chunk, problem = load(source, "=(debug)", "t", setmetatable({}, {
		__index = function(_, name)
			if variables[name] then return variables[name].get() end
			return extras[name] or _G[name]
		end,
		__newindex = function(_, name, value)
			if variables[name] then variables[name].set(value) else _G[name] = value end
		end,
	}))
	if not chunk then return false, problem end
	-- Not a tail call, which would take this frame's place.
	local results = table.pack(pcall(chunk))
	return table.unpack(results, 1, results.n)
end
