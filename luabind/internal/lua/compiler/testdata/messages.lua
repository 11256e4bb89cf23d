-- Each fault is printed with its line and the names that Lua gives.
for _, source in ipairs {
	"local t = {} return t.a.b", "local t = {} t[1].x = 1", "local t, k = {}, 'a' return t[k].b",
	"local u; (function() u.x = 1 end)()", "local u; (function() return #u end)()", "_ENV.none.x = 1",
	"local _ENV = {} none()", "local t = {} t:none()", "local s = 'x' s()", "('x')()",
	"local a, b = 1 return a & 1 | b", "local a, b = 1 return a * 1000 + b", "local b return ~b",
	"local x = 1.5 return 1 | x", "local z = 0 return 1 // z", "local z = 0 return 1 % z",
	"local t = {} return 1 ..\n2 ..\n'' , t .. ''", "local a = 1 return a +\n{}", "local a = {}\nreturn a\n.b\n.c",
	"local t = {} return #t.a.b", "local t, n = { a = 1 } return (t.a + n.b) % 2", "local t = { a = 1 } return t.a & t.b",
	"local t = { a = 1 } local x = t.a local y = t.b.c // x", "local t = { a = 1 } return t.a % 2 | t.b.c",
	"local t = setmetatable({}, { __index = function() return debug.getinfo(1, 'n').name end }) return #t.a",
	"local t = setmetatable({}, { __index = { a = 7 } }) return t.a % 4, #('x').len",
	"local u, x = { a = 5 }; return (function() local y; y = u.a x = y % 2 return x end)()",
	"local a = setmetatable({}, { __add = 34 }) return a + 1", "local a = setmetatable({}, { __band = 34 }) return a & 1",
	"local a = setmetatable({}, { __lt = {} }) return a > a", "local a = setmetatable({}, { __unm = true }) return -a",
	"local a = setmetatable({}, { __len = 1 }) return #a", "local a = setmetatable({}, { __concat = 1 }) return a .. 'x'",
	"for _ = 1, nil do end", "for _ = {}, 1 do end", "for _ = 1, 2, 'x' do end", "local z = 0 for _ = 1, 2, z do end",
	"for _ in 1 do end", "for _ in next, {}, nil, 1 do end", "local x <close> = 1",
	"return { [0 / 0] = 1 }", "local t = { a = 1,\nb = none.x }", "return 1 < {}", "return nil >= 1 << 60",
} do
	print(source, pcall(assert(load(source, "=case"))))
end
