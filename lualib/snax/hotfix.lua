-- Replaces methods of a running snax service. A local that the patch declares
-- without a value becomes the service's local of that name.
local read_methods = require "snax.interface"

---Visits the upvalues of the methods, and of the functions of the same source that they refer to.
---@param methods snax.Method[]
---@param visit fun(fn: function, index: integer, name: string, value: any)
local function each_upvalue(methods, visit)
	local seen, sources = {}, {}
	local function search(fn)
		local about = debug.getinfo(fn, "uS")
		if seen[fn] or not sources[about.source] then return end
		seen[fn] = true
		for index = 1, about.nups do
			local name, value = debug.getupvalue(fn, index)
			if type(value) == "function" then search(value) end
			visit(fn, index, name, value)
		end
	end
	for _, method in ipairs(methods) do
		if method[4] then sources[debug.getinfo(method[4], "S").source] = true end
	end
	for _, method in ipairs(methods) do
		if method[4] then search(method[4]) end
	end
end

---@param methods snax.Method[]
---@return table<string, { fn: function, index: integer, ambiguous: boolean? }>
local function locals_of(methods)
	local locals = {}
	each_upvalue(methods, function(fn, index, name)
		local known = locals[name] or { fn = fn, index = index }
		known.ambiguous = known.ambiguous or debug.upvalueid(fn, index) ~= debug.upvalueid(known.fn, known.index)
		locals[name] = known
	end)
	return locals
end

---@param methods snax.Method[]
---@param source string
---@return snax.Method[] # the patch's methods, joined to the service's locals and globals
local function prepare(methods, source)
	local scratch = {}
	for name, value in pairs(_G) do scratch[name] = value end
	scratch.init, scratch.exit, scratch.hotfix, scratch.profile = nil, nil, nil, nil
	local patch = read_methods("patch", scratch, function()
		return assert(load(source:gsub("^\239\187\191", ""), "=patch", "bt", scratch))
	end)
	local locals = locals_of(methods)
	each_upvalue(patch, function(fn, index, name, value)
		local known = locals[name]
		if value == scratch then
			debug.setupvalue(fn, index, _G)
		elseif value == nil and known then
			if known.ambiguous then error(("ambiguity local value %s: the service has several of that name"):format(name), 0) end
			debug.upvaluejoin(fn, index, known.fn, known.index)
		end
	end)
	return patch
end

---Changes nothing unless the whole patch fits.
---@param methods snax.Method[]
---@param source string
---@param ... any
---@return any ...
local function apply(methods, source, ...)
	local by_name, bodies = {}, {}
	for _, method in ipairs(methods) do by_name[method[2] .. "." .. method[3]] = method end
	for _, method in ipairs(prepare(methods, source)) do
		local name = method[2] .. "." .. method[3]
		bodies[by_name[name] or error(("Patch mismatch %s: a patch cannot add a method"):format(name), 0)] = method[4]
	end
	for method, body in pairs(bodies) do method[4] = body end
	local on_patch = bodies[by_name["system.hotfix"]]
	if on_patch then return on_patch(...) end
end

---Applies a patch to a service's methods. One that does not fit changes nothing.
---@param methods snax.Method[]
---@param source string
---@param ... any for the patch's hotfix function
---@return boolean ok
---@return any ... what that returns, or the error
return function(methods, source, ...) return pcall(apply, methods, source, ...) end
