-- Runs source text inside a service, for the debug command RUN.

---@param roots function[]
---@return table<string, table> # the tables that they, and the functions they refer to, close over
local function captured_tables(roots)
	local tables, seen = {}, {}
	local function search(fn)
		if seen[fn] then return end
		seen[fn] = true
		for index = 1, debug.getinfo(fn, "u").nups do
			local name, value = debug.getupvalue(fn, index)
			if type(value) == "function" then search(value) end
			if type(value) == "table" then tables[name] = value end
		end
	end
	for _, fn in ipairs(roots) do search(fn) end
	return tables
end

---Runs source text in this service. An error is returned.
---@param skynet skynet
---@param source string sees the service's globals, and also print, _P and _U
---@param filename? string
---@param args? table packed arguments for the source
---@param ... function whose tables go into _U
---@return boolean ok
---@return string[] output what it printed, and then its error
return function(skynet, source, filename, args, ...)
	local output = {}
	local scope = setmetatable({ _P = {}, _U = captured_tables { ... } }, { __index = _G })
	scope._U.skynet, scope._U.proto = skynet, skynet._proto
	for _, class in pairs(skynet._proto) do
		if type(class.dispatch) == "function" then scope._P[class.name] = captured_tables { class.dispatch } end
	end
	function scope.print(...)
		local words = table.pack(...)
		for i = 1, words.n do words[i] = tostring(words[i]) end
		output[#output + 1] = table.concat(words, "\t")
	end

	local chunk, problem = load(source:gsub("^\239\187\191", ""), filename and "@" .. filename or "=(load)", "bt", scope)
	local ok = false
	if chunk then ok, problem = pcall(chunk, table.unpack(args or {}, 1, args and args.n)) end
	if not ok then output[#output + 1] = tostring(problem) end
	return ok, output
end
