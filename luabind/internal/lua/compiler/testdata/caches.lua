-- What the loop remembers of globals and classes must follow every way to change them.
for i = 1, 100000 do local _ = i end

local Base = { name = function() return "base" end }
Base.__index = Base
local Middle = setmetatable({}, Base)
Middle.__index = Middle
for i = 1, 12 do Middle["filler" .. i] = i end
local object = setmetatable({}, Middle)

for round = 1, 600 do
	assert(object:name() == "base")
	Middle.name = function() return round end
	assert(object:name() == round)
	rawset(Middle, "name", nil)
	assert(object:name() == "base")
	Middle.__index = function() return function() return "asked" end end
	assert(object:name() == "asked")
	Middle.__index = Middle
	Middle.__newindex = function(t, k) rawset(t, k, "diverted") end
	object.field = 1
	assert(object.field == "diverted")
	Middle.__newindex, object.field = nil, nil
end

-- One global is read seldom while another changes any number of times.
for changes = 250, 262 do
	_ENV.seldom = 0
	assert(_ENV.seldom == 0)
	_ENV.seldom = changes
	for i = 2, changes do
		assert(type(i) == "number")
		_ENV.often = i
	end
	assert(_ENV.seldom == changes)
end

-- The same for a class that is not its own metatable, and for that metatable.
for changes = 250, 262 do
	local class = { seldom = 0 }
	local meta = { __index = class }
	local instance = setmetatable({}, meta)
	assert(instance.seldom == 0)
	class.seldom = changes
	for i = 2, changes do
		assert(instance.often ~= i)
		class.often = i
	end
	assert(instance.seldom == changes)
	meta.__index = { seldom = "other" }
	for i = 2, changes do
		assert(instance.often == nil)
		meta.often = i
	end
	assert(instance.seldom == "other" and instance.deep == nil)
	setmetatable(meta.__index, { __index = { deep = "found" } })
	assert(instance.deep == "found")
end

local Money = {}
local coin = setmetatable({}, Money)
for _, handler in ipairs {
	function(a, b) return rawequal(a, coin), b end, function(_, b, ...) return b + select("#", ...) end, function(_, _, c) return c end,
	function() end, rawequal, setmetatable({}, { __call = function(_, _, b) return -b end }),
} do
	Money.__add, Money.__mod = handler, handler
	for _ = 1, 2 do print(coin + 3, coin % 4) end
end
Money.__add = nil
print(pcall(function() return coin + 1 end))

local record = { a = 1, b = 2 }
for i = 1, 12 do record["k" .. i] = i end
print(record.a, record.b, record.k12, record["a" .. ""], object.field)
