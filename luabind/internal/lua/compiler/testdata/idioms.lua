-- Ordinary ways to use a table, at sizes where quadratic time would outlast the test.
local N = 100000
local function list(n)
	local t = {}
	for i = 1, n do t[i] = i end
	return t
end
local function count(t)
	local n = 0
	for _ in pairs(t) do n = n + 1 end
	return n
end

local long = list(N)
for _ = 1, 200 do
	for i = 1, 1100 do long[i] = nil end
	assert(next(long) == 1101)
	for i = 1, 1100 do long[i] = i end
	setmetatable(setmetatable(long, {}), nil)
	assert(#long == N)
end

local function descend(depth)
	if depth == 0 then return 0 end
	local function own() return depth end
	return descend(depth - 1) + own()
end
print(descend(150000))

local room, visits = { [100000] = true }, 0
for id = 100001, 100000 + N do
	room[id] = true
	visits = visits + count(room)
	room[id] = nil
end
print(visits)

local queue, head, tail = {}, 1, 0
for i = 1, N do
	tail = tail + 1
	queue[tail] = i
	if i % 8 > 0 then queue[head], head = nil, head + 1 end
end
print(count(queue))

local backwards = {}
for i = N, 1, -1 do backwards[i] = i end
print(#backwards)

-- Lua itself takes quadratic time for these, so it gets a shorter run.
local size = rawget(_G, "unpack") and N or 2000
for _, key in ipairs { function(i) return i end, function(i) return "k" .. i end, function(i) return i * 7919 end } do
	local set, taken = {}, 0
	for i = 1, size do set[key(i)] = true end
	while next(set) do set[next(set)], taken = nil, taken + 1 end
	for i = 1, size do set[key(i)] = true end
	for k in pairs(set) do
		set[k] = nil
		taken = taken + (next(set) and 1 or 0)
	end
	assert(taken == 2 * size - 1)
end
local mixed = list(size)
for i = 1, size do
	mixed[size + 10 + i % 1000], mixed["k" .. i] = true, true
	mixed[size + 10 + i % 1000], mixed["k" .. i] = nil, nil
end
assert(count(mixed) == size)
