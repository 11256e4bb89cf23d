local cjson = require "cjson"
local safe = require "cjson.safe"
local expect = require "expect"
local same, fails = expect.same, expect.fails

do -- values
	same('[1,2.5,"a\\/b\\n\\u0000\255",true,null,{},[]]', cjson.encode { 1, 2.5, "a/b\n\0\255", true, cjson.null, {}, cjson.empty_array })
	same('[null,null,"x"] {"1":1,"k":2}', cjson.encode { [3] = "x" }, cjson.encode { 1, k = 2 })
	same("[9223372036854775807,-9007199254740993]", cjson.encode(cjson.decode "[9223372036854775807,-9007199254740993]"))
	same("9.2233720368548e+18 0.33333333333333", cjson.decode "9223372036854775808", cjson.encode(1 / 3))
	same("é😀 true", cjson.decode '"\\u00e9\\ud83d\\ude00"', cjson.decode "null" == cjson.null)
	same("1 31 -inf", cjson.decode '\239\187\191{"a":1}\r\n\0'.a, cjson.decode "0x1F", cjson.decode "-Infinity")
	local rows = cjson.decode '[{"a":1,"b":2},{"a":3,"b":4},{"a":5,"b":6},{"a":7,"a":8}]'
	rows[2].c, rows[2].a = 9, nil
	same('[{"a":1,"b":2},{"b":4,"c":9},{"a":5,"b":6},{"a":8}]', cjson.encode(rows))
end

do -- metatables
	same("[] [] [1]", cjson.encode(setmetatable({}, cjson.empty_array_mt)), cjson.encode(setmetatable({ k = 1 }, cjson.array_mt)),
		cjson.encode(setmetatable({ 1 }, cjson.empty_array_mt)))
	same("[10,20]", cjson.encode(setmetatable({}, { __len = function() return 2 end, __index = function(_, i) return i * 10 end })))
end

do -- errors
	fails("Cannot serialise function: type not supported", cjson.encode, { print })
	fails("Cannot serialise table: excessively sparse array", cjson.encode, { [11] = 1 })
	fails("Cannot serialise boolean: table key must be a number or string", cjson.encode, { [true] = 1 })
	fails("Cannot serialise number: must not be NaN or Infinity", cjson.encode, math.huge)
	local cycle = {}
	cycle[1] = cycle
	fails("Cannot serialise, excessive nesting (1001)", cjson.encode, cycle)
	fails("Expected value but found T_ARR_END at character 4", cjson.decode, "[1,]")
	fails("Expected object key string but found invalid token at character 2", cjson.decode, "{a:1}")
	fails("Expected the end but found T_INTEGER at character 3", cjson.decode, "1 2")
	fails("Found too many nested data structures (1001) at character 1001", cjson.decode, ("["):rep(5000))
	fails("does not support UTF-16", cjson.decode, "\255\254[\0]\0")
	same("nil Expected value but found T_END at character 1", safe.decode "")
	same("nil Cannot serialise function: type not supported", safe.new().encode(print))
end

do -- settings belong to one copy
	local json = cjson.new()
	same("true 2 10", json.encode_sparse_array(true))
	same("null", json.encode_invalid_numbers "null")
	json.encode_empty_table_as_object "off"
	json.encode_escape_forward_slash(false)
	json.encode_skip_unsupported_value_types(true)
	json.encode_number_precision(3)
	same('[{"11":1},null,[],"/",0.333]', json.encode { print, { [11] = 1 }, 0 / 0, {}, "/", print, 1 / 3 })
	json.encode_indent "\t"
	same('{\n\t"a": [\n\t\t1\n\t]\n}', json.encode { a = { 1 } })
	json.decode_array_with_array_mt(true)
	json.decode_allow_comment(true)
	json.decode_invalid_numbers(false)
	same("[]", cjson.encode(json.decode "/* a */ [ // b\n]"))
	fails("invalid number at character 1", json.decode, "01")
	fails("expected integer between 1 and 16", json.encode_number_precision, 17)
	same("{} 14", cjson.encode {}, cjson.encode_number_precision())
	json.encode_sparse_array(false, 0)
	fails("too large", json.encode, { [(1 << 31) - 1] = 1 })
end

do -- cloudwu's fork, and ids as keys
	local json = cjson.new()
	same("false", json.encode_empty_table_as_array())
	same("true false [[]]", json.encode_empty_table_as_array("on"), json.encode_empty_table_as_object(), json.encode { {} })
	same('{"1":"a","2147483648":"b"}', json.encode { "a", [1 << 31] = "b" })
	same('{"9223372036854775807":1}', json.encode { [math.maxinteger] = 1 })
	fails("excessively sparse array", json.encode, { [(1 << 31) - 1] = 1 })
end
