local sproto = require "sproto"
local parser = require "sprotoparser"
local loader = require "sprotoloader"
local expect = require "expect"
local same, fails = expect.same, expect.fails

local SCHEMA = ".Bag { .Pair { k 0 : string  v 1 : integer }\n id 0 : integer  rate 1 : double  pairs 2 : *Pair()  inner 3 : Bag }\n"
local sp = sproto.parse(SCHEMA)

do -- schema text
	same("true", parser.parse("\239\187\191# \214\208\r\n" .. SCHEMA:gsub("\n", "\r\n")) == parser.parse(SCHEMA))
	same("true", parser.parse("# a comment\r" .. SCHEMA:gsub("\n", "\r")) == parser.parse(SCHEMA))
	fails("Undefined type C in type A at [=text] line (4)", parser.parse, "# a\r.A {\r\n\r b 0 : C }")
	fails("syntax error at [a.sproto] line (2): expected ':', found \"string }\"", parser.parse, ".A {\n b 0 string }", "a.sproto")
	fails("Undefined type C in type A at [=text] line (3)", parser.parse, ".A {\n\n b 0 : C }")
	fails("redefine tag 0 in type A", parser.parse, ".A { b 0 : string  c 0 : string }")
	fails("40000 is not a number from 0 to 32766", parser.parse, ".A { b 40000 : string }")
	fails("invalid compiled schema: at byte", sproto.new, parser.parse(SCHEMA):sub(1, -2))
	fails("Can't open sproto file absent.sproto", loader.register, "absent.sproto")
	fails("Invalid global slot index 16", loader.load, 16)
end

do -- values
	same("-9223372036854775808", sp:decode("Bag", sp:encode("Bag", { id = math.mininteger })).id)
	local proxy = setmetatable({}, { __index = { id = 7, pairs = setmetatable({}, { __pairs = function() return pairs { a = 1 } end }) } })
	local target = { kept = true }
	local bag, size = sp:decode("Bag", sp:encode("Bag", proxy) .. "more", target)
	same("true 7 1 true 27", bag == target, bag.id, bag.pairs.a, bag.kept, size)
	local older = sproto.parse ".Bag { rate 1 : double }"
	same("0.5", older:decode("Bag", sp:encode("Bag", { id = 1 << 40, rate = 0.5, inner = {} })).rate)
end

do -- bad values
	fails("Bag.id[0] is not an integer (Is a number)", sp.encode, sp, "Bag", { id = 1.5 })
	fails("Bag.rate[0] is not a number (Is a boolean)", sp.encode, sp, "Bag", { rate = true })
	fails("Bag.inner[0] is not a table (Is a string)", sp.encode, sp, "Bag", { inner = "x" })
	fails("type not found: Sack", sp.encode, sp, "Sack", {})
	local cycle = {}
	cycle.inner = cycle
	fails("The table is too deep", sp.encode, sp, "Bag", cycle)
	fails("object is too large (>16777216)", sp.encode, sp, "Bag", { pairs = { [("k"):rep(1 << 24)] = 1 } })
	fails("object is too large (>16777216)", sproto.unpack, ("\0"):rep(3 << 20))
	fails("decode error in Bag.rate: at byte 11, a value needs 8 bytes, but 7 are left",
		sp.decode, sp, "Bag", sp:encode("Bag", { rate = 1 }):sub(1, -2))
end
