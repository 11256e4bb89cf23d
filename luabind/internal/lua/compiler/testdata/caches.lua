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

local record = { a = 1, b = 2 }
for i = 1, 12 do record["k" .. i] = i end
print(record.a, record.b, record.k12, record["a" .. ""], object.field)
