-- Stores, loops and small library calls skip the VM in their plain cases. Each must do what the full one does.
local function outcome(f, ...) return (select(2, pcall(f, ...))) end

local numbers = { 0, 1, -1, 2.5, -2.5, 1023, 1024.5, -1e300, math.huge, math.mininteger, 1 << 60, "7", 0 / 0 }
local function same(a, b) return a == b or a ~= a and b ~= b end
for _, x in ipairs(numbers) do
	assert(same(math.floor(x), outcome(math.floor, x)) and same(math.ceil(x), outcome(math.ceil, x)))
	assert(same(math.abs(x), outcome(math.abs, x)) and same(math.sqrt(x), outcome(math.sqrt, x)))
	for _, y in ipairs(numbers) do
		if type(x) == "number" and type(y) == "number" then
			assert(same(math.min(x, y), outcome(math.min, x, y)) and same(math.max(x, y), outcome(math.max, x, y)))
		end
	end
end

local first, second, third = math.max(1, 2)
print("results are padded", first, second, third, select("#", math.floor(1.5)), select("#", table.insert({}, 1)), (table.insert({}, 1)))
print("errors", outcome(function() local _ = math.floor({}) end), outcome(function() local _ = type() end))
do
	local math, type = { floor = function(x) return "mine", x end }, setmetatable({}, { __call = function() return "called" end })
	print("only the name is the same", type(1), math.floor(1.5))
end

local seen = {}
local logged = setmetatable({}, {
	__newindex = function(_, key, value) seen[#seen + 1] = key .. "=" .. value end,
	__index = function(_, key) if key == 1 or key == 2 then return key * 10 end end,
})
table.insert(logged, "a")
logged.name, logged[5] = "b", "c"
for i, item in ipairs(logged) do seen[#seen + 1] = i .. ":" .. item end
print("metamethods", table.concat(seen, " "))

local class = {}
local object = setmetatable({}, class)
object.a = 1
function class.__newindex(_, key) print("a late __newindex", key) end
object.a, object.b = 2, 3
print(object.a, object.b, outcome(function() object.a.x = 1 end), outcome(function() seen[nil] = 1 end))

local long, sum = {}, 0
for i = 1, 300 do long[i] = i end
long[200] = nil
for i, item, extra in ipairs(long) do
	sum = sum + i * item + (extra or 0)
end
for key in pairs(long) do long[key] = nil end
print("a long list", sum, next(long))
for key, value in next, { x = 1 } do print(key, value) end
print(outcome(function() for _ in next, 5 do end end))

local vector = setmetatable({ x = 7 }, { __add = function() return debug.getinfo(1, "n").name end })
print("steps beside an operator", vector.x % 4 * 2 - 1, (vector.x / 2 + 0.5) // 1 == 4, ("5" + vector.x) % 5, #(vector + 1))
print(outcome(function() return (vector.y + 1) % 2 end), outcome(function() return #seen + vector.y.z end))
