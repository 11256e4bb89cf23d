-- Integer results beyond 2^53 that come from small operands.
local text = "the quick brown fox jumps over the lazy dog"

local djb2 = 5381
for i = 1, #text do djb2 = djb2 * 33 + text:byte(i) end
print("accumulated", djb2)

local prime, fnv = tonumber "16777619", 0x811C9DC5
for i = 1, #text do
	fnv = (fnv ~ text:byte(i)) * prime
	fnv = fnv & 0xFFFFFFFF
end
print("masked in the next statement", fnv)

local function power(base, exponent, modulus)
	local result = 1
	while exponent > 0 do
		if exponent & 1 == 1 then result = result * base % modulus end
		local square = base * base
		base, exponent = square % modulus, exponent >> 1
	end
	return result
end
print("modular power", power(123456789, 987654321, 1000000007))

local SERVER_FACTOR = 1000000
local function id(ms, n) return ms * SERVER_FACTOR + n, ms * 1000 * 1000 + n, ms * (1 << 20) + n end
print("ids", id(1700000000123, 7))

local function sum(a, b) return (a + b) & 0xFF end
print("sum", sum((1 << 53) - 1, 2))
print("folded", 1000000007 * 998244353, 1 // 0.0, -7 // 2, -7 % 3, 1 << -1, -1 >> 1)

local function scale(n) return n * 1e10 * 1e10, n / 1 * 1000000000000 * 1000000000000 end
print("floats do not wrap", scale(3))

local function first(from, to, step)
	local seen = {}
	for x = from, to, step do seen[#seen + 1] = ("%.17g"):format(x) end
	return table.concat(seen, " ")
end
print("fractional loops", first(0.1, 0.1, 1), first(0.1, 1, 0.3))
for i = (1 << 53) - 2, (1 << 53) - 1 do print("near the edge", i) end
for i = math.mininteger + 1, math.mininteger, -1 do print("down to the end", i) end
