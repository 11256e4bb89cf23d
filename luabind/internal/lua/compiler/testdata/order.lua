-- What is read, called and closed first.
local function traced(name)
	local meta = { __close = function() print("close", name) end }
	for _, event in ipairs { "add", "mul", "mod", "idiv", "band", "shl", "bnot", "len", "concat" } do
		meta["__" .. event] = function(a)
			print(name, event, debug.getinfo(1, "n").name, coroutine.isyieldable() and coroutine.yield())
			return a
		end
	end
	return setmetatable({}, meta)
end
local function formula(a, b) return #~((a * b + 1) % 2 // 3 << 4 & b) .. "" end
local resume, a = coroutine.wrap(formula), traced "a"
local result = resume(a, traced "b")
while not result do result = resume(true) end
assert(result == a)

local cache = {}
local old = cache
local function replace() cache = {} return 1 end
local function fill() cache.x = replace() end
fill()
print("an upvalue's table is read last", old.x, cache.x)

local i, list = 1, {}
list[i], i, list[i + 1] = "first", 2, "second"
print("targets are fixed before any store", list[1], list[2], list[3])

local function find(...)
	for k in next, { true }, nil, traced "loop" do
		local _ <close> = traced "body"
		if k then return k, ... end
	end
end
print(find(nil, 3, nil))

do
	goto last
	local _ <close> = traced "never"
	::last::
end
print("repeated names", ({ x = 1, x = 2 }).x, next { x = nil })

local stored = setmetatable({ hp = 1 }, { __newindex = function(_, k, v) print("newindex", k, v) end })
for n = 7, 8 do
	stored.hp = n % 4
	stored.mp = n % 4
	stored[#stored + 1] = n
end
print("stores after an operator", stored.hp, stored.mp, #stored)
local long = {}
for n = 1, 200 do long[#long + 1] = n end
for _ = 1, 150 do long[#long] = nil end
print("long list", #long, long[50], long[51])
