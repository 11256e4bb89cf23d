-- The assert of test files: Lua's own, and busted's chains such as assert.are_not.same.
local MOST_SHOWN = 12

---@param value any
---@param depth? integer
---@return string
local function show(value, depth)
	if type(value) == "string" then return (("%q"):format(value):gsub("\\\n", "\\n")) end
	if type(value) ~= "table" or type(getmetatable(value)) == "table" and getmetatable(value).__tostring then return tostring(value) end
	if (depth or 0) > 2 then return "{...}" end
	local parts = {}
	for key, item in pairs(value) do
		if #parts == MOST_SHOWN then
			parts[#parts + 1] = "..."
			break
		end
		local label = key == #parts + 1 and "" or (type(key) == "string" and key or "[" .. show(key, 2) .. "]") .. " = "
		parts[#parts + 1] = label .. show(item, (depth or 0) + 1)
	end
	return #parts == 0 and "{}" or "{ " .. table.concat(parts, ", ") .. " }"
end

---@param key any
---@return string
local function step(key) return type(key) == "string" and key:find("^[%a_][%w_]*$") and "." .. key or "[" .. show(key) .. "]" end

---@param a any
---@param b any
---@return boolean
local function key_order(a, b)
	if type(a) ~= type(b) then return type(a) < type(b) end
	if type(a) == "number" then return a < b end
	return tostring(a) < tostring(b)
end

---@param wanted any
---@param got any
---@param seen table<table, table<table, true>> pairs under comparison, so that cycles end
---@return string? path of the first difference
---@return any wanted there
---@return any got there
local function difference(wanted, got, seen)
	if wanted == got or wanted ~= wanted and got ~= got then return nil end
	if type(wanted) ~= "table" or type(got) ~= "table" then return "", wanted, got end
	seen[wanted] = seen[wanted] or {}
	if seen[wanted][got] then return nil end
	seen[wanted][got] = true
	local keys, ours, theirs = {}, {}, {}
	for key, value in pairs(wanted) do keys[#keys + 1], ours[key] = key, value end
	for key, value in pairs(got) do
		if ours[key] == nil then keys[#keys + 1] = key end
		theirs[key] = value
	end
	table.sort(keys, key_order)
	for _, key in ipairs(keys) do
		local path, wanted_there, got_there = difference(ours[key], theirs[key], seen)
		if path then return step(key) .. path, wanted_there, got_there end
	end
	return nil
end

---@class luanet.Verdict
---@field holds boolean
---@field wanted string
---@field got any
---@field detail string? a further line for a failure
---@field note any the test's own message

---@type table<string, fun(...: any): luanet.Verdict>
local checks = {}

function checks.equal(wanted, got, note) return { holds = wanted == got, wanted = show(wanted), got = got, note = note } end

function checks.same(wanted, got, note)
	local path, wanted_there, got_there = difference(wanted, got, {})
	local detail = path and path ~= ""
		and ("first difference at %s: expected %s, got %s"):format(path:gsub("^%.", ""), show(wanted_there), show(got_there))
	return { holds = not path, wanted = show(wanted), got = got, detail = detail or nil, note = note }
end

function checks.near(wanted, got, tolerance, note)
	local holds = type(got) == "number" and math.abs(got - wanted) <= tolerance
	return { holds = holds, wanted = ("%s within %s"):format(wanted, tolerance), got = got, note = note }
end

function checks.matches(pattern, got, init, plain, note)
	if type(init) == "string" then init, note = nil, init end
	local holds = (type(got) == "string" or type(got) == "number") and tostring(got):find(pattern, init, plain) ~= nil
	return { holds = holds, wanted = "a string that matches " .. show(pattern), got = got, note = note }
end

---@param action function
---@param wanted string
---@param fits fun(raised: any): boolean
---@param note any
---@return luanet.Verdict
local function check_error(action, wanted, fits, note)
	if type(action) ~= "function" then error("has_error takes a function; got " .. show(action), 4) end
	local ok, raised = pcall(action)
	local no_error = setmetatable({}, { __tostring = function() return "no error" end })
	return { holds = not ok and fits(raised), wanted = wanted, got = ok and no_error or raised, note = note }
end

function checks.error(action, wanted, note)
	return check_error(action, wanted == nil and "an error" or "the error " .. show(wanted), function(raised)
		if type(wanted) == "string" then return tostring(raised):find(wanted, 1, true) ~= nil end
		return wanted == nil or not difference(wanted, raised, {})
	end, note)
end

function checks.error_matches(action, pattern, init, plain)
	return check_error(action, "an error that matches " .. show(pattern), function(raised)
		return tostring(raised):find(pattern, init, plain) ~= nil
	end)
end

function checks.truthy(got, note) return { holds = not not got, wanted = "a true value", got = got, note = note } end

function checks.falsy(got, note) return { holds = not got, wanted = "false or nil", got = got, note = note } end

checks["true"] = function(...) return checks.equal(true, ...) end
checks["false"] = function(...) return checks.equal(false, ...) end
checks["nil"] = function(...) return checks.equal(nil, ...) end
checks.equals, checks.match, checks.errors = checks.equal, checks.matches, checks.error

for name in ("boolean number string table function userdata thread"):gmatch("%a+") do
	checks[name] = function(got, note) return { holds = type(got) == name, wanted = "a " .. name, got = got, note = note } end
end

---The words that may lead to a check, and whether each negates it.
local modifiers = { is = false, are = false, has = false, does = false, ["not"] = true, no = true }

---@param check fun(...: any): luanet.Verdict
---@param negated boolean
---@return function
local function assertion(check, negated)
	return function(...)
		local verdict = check(...)
		if verdict.holds ~= negated then return ... end
		local text = ("expected %s%s, got %s"):format(negated and "anything but " or "", verdict.wanted, show(verdict.got))
		error((verdict.note ~= nil and tostring(verdict.note) .. ": " or "") .. text .. (verdict.detail and "\n" .. verdict.detail or ""), 2)
	end
end

local plain_assert = assert

---@param negated boolean
---@return table
local function chain(negated)
	return setmetatable({}, {
		__call = function(_, ...)
			if not ... and select("#", ...) == 1 then error("assertion failed!", 2) end
			return plain_assert(...)
		end,
		__index = function(self, key)
			local rest, negates = tostring(key):lower(), negated
			while not checks[rest] and rest ~= "" do
				local word, after = rest:match("^(%a*)_?(.*)$")
				if modifiers[word] == nil then error(("assert has no check named '%s'"):format(key), 2) end
				rest, negates = after, negates ~= modifiers[word]
			end
			self[key] = checks[rest] and assertion(checks[rest], negates) or chain(negates)
			return self[key]
		end,
	})
end

return chain(false)
