local lpeg = require "lpeg"
local re = require "re"
local P, V, C, Cmt = lpeg.P, lpeg.V, lpeg.C, lpeg.Cmt

local expect = require "expect"
local same, fails = expect.same, expect.fails

do -- a rule that ends in a call takes no stack
	local long = ("a"):rep(1000000)
	same("1000001 1000001 1000001", P { "a" * V(1) + "" }:match(long), P { "a" * V(1) + -1 }:match(long), P { ("a" * V(1)) ^ -1 }:match(long))
	same("1000001", P { "b" + 1 * V(1) }:match(long .. "b") - 1)
end

do -- limits
	local nested = P { "(" * V(1) ^ -1 * ")" }
	local function brackets(depth) return ("("):rep(depth) .. (")"):rep(depth) end
	fails("backtrack stack overflow (current limit is 400) at byte 401", lpeg.match, nested, brackets(1000))
	lpeg.setmaxstack(10000000)
	same("2001", nested:match(brackets(1000)))
	fails("backtrack stack overflow at byte", lpeg.match, nested, brackets(1000000))
	lpeg.setmaxstack(400)
	local deep = C(1)
	for _ = 1, 300 do deep = lpeg.Ct(deep) end
	fails("subcapture nesting too deep", lpeg.match, deep, "x")
	fails("rule 'x' undefined in given grammar", P, { V "x" })
	fails("rule 'x' used outside a grammar", lpeg.match, "a" * V "x", "a")
	fails("empty loop in rule '1'", P, { V(2) ^ 0, P "" })
	fails("pattern may not have fixed length", lpeg.B, P "a" + "bc")
end

do -- captures
	same("b-a-ab%", (C "a" * C "b" / "%2-%1-%0%%"):match "ab")
	same("ab a b", C(C "a" * C "b"):match "ab")
	same("1", (lpeg.Ct "" * (C(1) * C(1) % rawset) ^ 0):match "k1".k)
	same("5 nil", (lpeg.utfR(0x80, 0x7ff) ^ 1):match "éé", lpeg.utfR(0, 0x10ffff):match "\255")
	same("x 4", (Cmt("a", function(_, at) return at + 2, "x" end) * lpeg.Cp()):match "abc")
end

do -- a callback may yield, and what it returned outlives a collection
	local weak = setmetatable({}, { __mode = "v" })
	local made = P(function()
		weak[1] = {}
		return true, weak[1]
	end)
	local resume = coroutine.wrap(function() return (made * P(coroutine.yield)):match "" end)
	resume()
	collectgarbage()
	same("true", weak[1] ~= nil and resume(true) == weak[1])
end

do -- re
	same("5 7", re.find("the 423 is odd", "[0-9]+"))
	same("h.ll.", re.gsub("hello", "[aeiou]", "."))
	same("a-] x", re.match("a-] x", "{[]a-]+} %s {%w^1} !."))
	local record = re.compile([[
		record <- {| {:name: %a+ :} (',' number)* |}  -- a comment
		number <- %d+ -> tonumber
	]], { tonumber = tonumber }):match "dice,3,5"
	same("dice 8", record.name, record[1] + record[2])
	same("6 nil", re.match("ab|ab", "{:w: %a+ :} '|' =w"), re.match("ab|ac", "{:w: %a+ :} '|' =w"))
	fails("pattern error near '[a-'", re.compile, "'x' [a-")
	fails("rule 'a' used outside a grammar", re.compile, "a")
	fails("undefined name: f", re.compile, ". -> f")
end
