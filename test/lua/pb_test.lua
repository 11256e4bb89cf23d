local pb = require "pb"
local protoc = require "protoc"
local buffer, slice, conv, unsafe = require "pb.buffer", require "pb.slice", require "pb.conv", require "pb.unsafe"
local pbio = require "pb.io"
local expect = require "expect"
local same, fails = expect.same, expect.fails

local function trip(name, message) return pb.decode(name, pb.encode(name, message)) end

local function with_option(on, off, f)
	pb.option(on)
	f()
	pb.option(off)
end

protoc:load("\239\187\191// \214\208\r\n" .. [[
	syntax = "proto3";
	package game;
	enum Mood { CALM = 0; ANGRY = 1 }
	message Hero {
		string name = 1; uint64 id = 2; Mood mood = 3; repeated int32 marks = 4; map<string, Hero> friends = 5;
		oneof prize { int32 gold = 6; string title = 7; }
		optional int32 luck = 8;
	}]])
protoc:load [[ enum Size { S = 1; L = 2; } message Old { optional int32 n = 1 [default = -7]; Size size = 2 [default = L]; } ]]

do -- bytes and defaults
	same("0A 03 6B 69 74 18 01 22 03 01 AC 02 30 00",
		pb.tohex(pb.encode("game.Hero", { name = "kit", id = 0, mood = "ANGRY", marks = { 1, 300 }, gold = 0, stray = 1 })))
	local hero = trip(".game.Hero", { title = "sir", friends = { owl = { id = math.maxinteger } } })
	same(" 0 CALM 0 title nil nil 9223372036854775807", hero.name, hero.id, hero.mood, #hero.marks, hero.prize, hero.gold, hero.luck,
		hero.friends.owl.id)
	same("0 nil", trip("game.Hero", { luck = 0 }).luck, trip("Old", {}).n)
	same("kit 2", pb.decode("game.Hero", "\32\2", { name = "kit", marks = { 1 } }).name, #pb.decode("game.Hero", "\32\2",
	{ marks = { 1 } }).marks)
	same("5 L", pb.unpack("Old", pb.pack("Old", 5, 2)))
end

do -- options
	with_option("use_default_values", "auto_default_values", function() same("-7 L", trip("Old", {}).n, trip("Old", {}).size) end)
	with_option("use_default_metatable", "auto_default_values", function() same("-7 nil", trip("Old", {}).n, next(trip("Old", {}))) end)
	with_option("no_default_values", "auto_default_values", function() same("nil", (next(trip("game.Hero", {})))) end)
	with_option("enum_as_value", "enum_as_name", function() same("2", trip("Old", { size = "L" }).size) end)
	with_option("int64_as_string", "int64_as_number", function() same("#18446744073709551615", trip("game.Hero", { id = -1 }).id) end)
	with_option("int64_as_hexstring", "int64_as_number", function() same("#0x100000000", trip("game.Hero", { id = "#4294967296" }).id) end)
	with_option("encode_default_values", "no_encode_default_values", function() same("\16\0", pb.encode("game.Hero", { id = 0 })) end)
	pb.hook("Old", function(old) return old.n end)
	pb.encode_hook("Old", function(old) return { n = old.n + 1 } end)
	with_option("enable_hooks", "disable_hooks", function() same("1", trip("Old", { n = 1 })) end)
	with_option("enable_enchooks", "disable_enchooks", function() same("2", trip("Old", { n = 1 }).n) end)
	local lists = pb.defaults "*array"
	same("true", getmetatable(trip("game.Hero", {}).marks) == lists)
	pb.defaults("*array", nil)
	same("nil", getmetatable(trip("game.Hero", {}).marks))
end

do -- types
	same(".game.Hero Hero message", pb.type "game.Hero")
	same("marks 4 int32 nil packed", pb.field("game.Hero", 4))
	same("gold 6 int32 nil optional prize 0", pb.field("game.Hero", "gold"))
	same("ANGRY 1", pb.enum("game.Mood", 1), pb.enum("game.Mood", "ANGRY"))
	local names = {}
	for name in pb.fields "Old" do names[#names + 1] = name end
	same("n size", table.unpack(names))
	local previous = pb.state(nil)
	same("", pb.type "Old")
	same("true", unsafe.use "global")
	pb.state(previous)
	same("3", unsafe.decode("Old", unsafe.touserdata "\8\3").n)
end

do -- imports
	local path = os.tmpname()
	local folder, name = path:match "(.*)[/\\](.*)"
	assert(pbio.dump(path, "message Part ", buffer "{ optional int32 x = 1; }"))
	local source = ('import "%s"; import "google/protobuf/timestamp.proto";\n'):format(name)
		.. "message Whole { option (id) = 9; optional Part part = 1; optional google.protobuf.Timestamp at = 2; }"
	local compiler = protoc.new()
	fails("module load error: " .. name, compiler.load, compiler, source)
	compiler:addpath(folder)
	compiler:load(source)
	fails("type '.Part' of field 'part' is not loaded", pb.encode, "Whole", { part = { x = 1 } })
	compiler.include_imports = true
	compiler:load(source)
	local whole = trip("Whole", { part = { x = 1 }, at = { seconds = 2 } })
	same("1 2 9", whole.part.x, whole.at.seconds, compiler:parse(source).message_type[1].options.id)
	os.remove(path)
	compiler.unknown_type, compiler.unknown_import = "^Later", true
	compiler:load 'import "absent.proto"; message Early { optional Later later = 1; }'
	same("later 1 .Later nil optional", pb.field("Early", 1))
end

do -- errors
	fails("a.proto:2:3: unknown type 'Absent'", protoc.load, protoc, "message A {\n  optional Absent b = 1; }", "a.proto")
	fails("<input>:1:9: syntax error", protoc.load, protoc, "message { }")
	fails("duplicated field number 1", protoc.load, protoc, "message A { int32 b = 1; int32 c = 1; }")
	fails("type 'Absent' does not exists", pb.encode, "Absent", {})
	fails("string expected for field 'name', got table", pb.encode, "game.Hero", { name = {} })
	fails("can not encode unknown enum 'SAD' at field 'mood'", pb.encode, "game.Hero", { mood = "SAD" })
	fails("unfinished bytes (len 5 at offset 3)", pb.decode, "game.Hero", "\10\5kit")
	fails("type mismatch for field 'name' at offset 2", pb.decode, "game.Hero", "\8\1")
	local cycle = { friends = {} }
	cycle.friends.me = cycle
	fails("message too many levels", pb.encode, "game.Hero", cycle)
	same("false", (pb.load "\10\9cut"))
end

do -- the low-level modules
	local bytes = buffer.new():pack("v(js)d", 300, -1, "hi", 1)
	same("AC 02 04 01 02 68 69 01 00 00 00", bytes:tohex())
	local view = slice.new(bytes)
	same("300", view:unpack "v")
	same("-1 hi nil", view:enter():unpack "jsv")
	same("8 1", view:leave():unpack "@d")
	same("1 -1 1.5", conv.encode_sint32(-1), conv.decode_sint64(1), conv.decode_double(conv.encode_double(1.5)))
end

do -- files, and a reader with an older schema
	pbio.dump("versions.proto", [[
		syntax = "proto3";
		message Newer { int32 first = 1; string text = 2; fixed64 wide = 3; fixed32 narrow = 4; int32 last = 9; }
		message Older { int32 first = 1; int32 last = 9; }]])
	local compiler = protoc.new()
	compiler:addpath "."
	pbio.dump("versions.pb", compiler:compilefile "versions.proto")
	pb.clear()
	same("true", (pb.loadfile "versions.pb"))
	same("nil absent.pb: No such file or directory 2", pb.loadfile "absent.pb")
	local older = pb.decode("Older", pb.encode("Newer", { first = 1, text = "x", wide = 3, narrow = 4, last = 5 }))
	same("1 5 nil", older.first, older.last, older.text)
	local names = {}
	for name in pb.types() do names[#names + 1] = name end
	table.sort(names)
	same(".Newer .Older", table.unpack(names))
	same("message 2", pb.typefmt "Older")
	same("int32 5", pb.typefmt "i")
end

do -- moving about in slices and buffers
	local view = slice.new "\3abc\1"
	same("2 2 2 4", view:enter():level(), view:level(-1))
	same("a", view:leave():unpack("*c", 2, 1))
	same("c 5", view:unpack("+c@", 1, 1))
	same("ell", view:reset("hello", 2, 4):result())
	same("2 01 AB FF", #buffer.new("ab", "c"):reset "xy", pb.tohex(pb.fromhex "01 aB ff"))
end

do -- enums as wide numbers, iterators without state, and setdefault
	local before = pb.state(nil)
	protoc.reload()
	protoc.new():load "enum Tint { RED = 0; DARK = -1; } message Dye { optional Tint tint = 1 [default = DARK]; optional int32 n = 2; }"
	pb.option "enum_as_value"
	same("-1", trip("Dye", { tint = "DARK" }).tint)
	pb.option "int64_as_string"
	same("#18446744073709551615 #18446744073709551615", trip("Dye", { tint = "DARK" }).tint, pb.enum("Tint", "DARK"))
	same("#18446744073709551615", pb.defaults("Dye").tint)
	same("", pb.types()(nil, "absent"))
	same(".Tint Tint enum", pb.types()(nil, "Dye"))
	same("n", (pb.fields "Dye"("Dye", "tint")))
	same("", pb.fields "Dye"("Dye", "absent"))
	local own = before:setdefault()
	same("", pb.type "Dye")
	same("true", own:setdefault() == before)
	same(".Dye Dye message", pb.type "Dye")
end
