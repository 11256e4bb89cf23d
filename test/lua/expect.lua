-- Checks for the scripts that also run on other Lua hosts.
local expect = {}

function expect.same(expected, ...)
	local values = table.pack(...)
	for i = 1, values.n do values[i] = tostring(values[i]) end
	local actual = table.concat(values, " ")
	if actual ~= expected then error(("expected %q, got %q"):format(expected, actual), 2) end
end

function expect.fails(expected, f, ...)
	local ok, message = pcall(f, ...)
	if ok or not message:find(expected, 1, true) then error(("expected error %q, got %s"):format(expected, message), 2) end
end

return expect
