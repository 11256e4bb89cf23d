-- The loop does some library functions without a frame. Each must act the same however it is called.
local function show(...)
	local parts = table.pack(...)
	for i = 1, parts.n do parts[i] = type(parts[i]) == "table" and "#" .. #parts[i] or tostring(parts[i]) end
	return parts.n .. ":" .. table.concat(parts, ",")
end

local calls = {
	"table.insert(t, 7)", "table.insert(t, nil)", "assert(t)", "assert(1, 2)", "type(nil)", "select('#', 1, nil)", "rawget(t, 1)",
	"setmetatable(t, {})", "('abc'):byte(2)", "('abc'):byte(9)", "math.abs(math.mininteger)", "math.abs(-0.0)", "math.sqrt(4)",
	"math.floor(-2.5)", "math.ceil(1e100)", "math.max(1, 1.0)", "math.min(1.0, 1)", "math.max(2, 3)", "math.min(0 / 0, 1) ~= 1",
	"table.remove(t)", "table.remove {}", "table.remove { [0] = 5 }",
}
local forms = {
	"return %s", "return (%s)", "return %s, 1", "return 1, %s", "local a, b = %s return a, b", "local a = %s return a", "return { %s }",
}
for _, call in ipairs(calls) do
	for _, form in ipairs(forms) do
		local t = { 1 }
		print(call, form, show(assert(load("local t = ... " .. form:format(call)))(t)), #t)
	end
end
