-- Microseconds of processor time for one call of each codec. It also runs on plain Lua with the C modules.
-- An argument multiplies the size of the data.
local cjson, lpeg, pb, protoc, sproto = require "cjson", require "lpeg", require "pb", require "protoc", require "sproto"

local scale = tonumber((...)) or 1
local hero = { name = "kit the brave", level = 42, id = 1 << 60, alive = true, bag = {}, marks = {} }
for i = 1, 10 * scale do hero.bag[i], hero.marks[i] = { id = 1000 + i, count = i, label = "item" .. i }, i * 7 end

local function measure(name, f)
	local rounds, started = 0, os.clock()
	repeat
		for _ = 1, 20 do f() end
		rounds = rounds + 20
	until os.clock() - started > 0.3
	print(("%-14s %9.2f"):format(name, (os.clock() - started) / rounds * 1e6))
end

local function measure_codec(name, encode, decode)
	local bytes = encode()
	measure(name .. " encode", encode)
	measure(name .. " decode", function() return decode(bytes) end)
end

local schema = sproto.parse [[
.Item { id 0 : integer  count 1 : integer  label 2 : string }
.Hero { name 0 : string  level 1 : integer  id 2 : integer  alive 3 : boolean  bag 4 : *Item  marks 5 : *integer }]]
measure_codec("sproto", function() return schema:pencode("Hero", hero) end, function(bytes) return schema:pdecode("Hero", bytes) end)

protoc:load [[syntax = "proto3";
message Item { int32 id = 1; int32 count = 2; string label = 3; }
message Hero { string name = 1; int32 level = 2; int64 id = 3; bool alive = 4; repeated Item bag = 5; repeated int32 marks = 6; }]]
measure_codec("pb", function() return pb.encode("Hero", hero) end, function(bytes) return pb.decode("Hero", bytes) end)

measure_codec("cjson", function() return cjson.encode(hero) end, cjson.decode)

local cell = '"' * lpeg.Cs((1 - lpeg.P '"' + lpeg.P '""' / '"') ^ 0) * '"' + lpeg.C((1 - lpeg.S ',\n"') ^ 0)
local csv, text = lpeg.Ct((lpeg.Ct(cell * ("," * cell) ^ 0) * "\n") ^ 0), ('kit,42,"says ""hi"" twice",true\n'):rep(10 * scale)
measure("lpeg csv", function() return csv:match(text) end)
