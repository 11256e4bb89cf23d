-- Each function that reads a table must give the same for every kind of table.
local skynet = require "skynet"
local bson, cjson, lpeg = require "bson", require "cjson", require "lpeg"
local datasheet, builder = require "skynet.datasheet", require "skynet.datasheet.builder"
local sharedata, sharetable = require "skynet.sharedata", require "skynet.sharetable"
local pb, protoc, sproto = require "pb", require "protoc", require "sproto"

local function sample()
	return { list = { "c", "a", "b" }, record = { id = 7, tags = { 1, 2 } }, grammar = { word = "a" }, rule = { true } }
end

local kinds = {
	sharetable = function()
		sharetable.loadtable("kinds", sample())
		return sharetable.query "kinds"
	end,
	sharedata = function()
		sharedata.new("kinds", sample())
		return sharedata.query "kinds"
	end,
	datasheet = function()
		builder.new("kinds", sample())
		return datasheet.query "kinds"
	end,
	message = function() return skynet.unpack(skynet.pack(sample())) end,
	json = function() return cjson.decode(cjson.encode(sample())) end,
	class = function()
		local t = sample()
		for _, inner in pairs(t) do setmetatable(inner, { __index = {} }) end
		return t
	end,
}

local schema = sproto.parse ".R { id 0 : integer tags 1 : *integer }"

local function collect(...)
	local found = {}
	for key, value in ... do found[key] = type(value) == "table" or value end
	return found
end

local readers = {
	length = function(t) return #t.list, rawlen(t.list), table.getn(t.list), table.maxn(t.list) end, -- luacheck: ignore 143
	raw = function(t) return rawget(t.list, 2), rawget(t.record, "id"), next(t.grammar) end,
	loops = function(t) return collect(pairs(t.record)), collect(ipairs(t.list)), collect(next, t.list) end,
	library = function(t) return table.concat(t.list), table.move(t.list, 1, 3, 1, {}), table.unpack(t.list) end,
	gsub = function(t) return ("word x"):gsub("%a+", t.grammar) end,
	load = function(t) return load("return id", "=kinds", "t", t.record)() end,
	pack = function(t) return skynet.unpack(skynet.pack(t.record, t.list)) end,
	cjson = function(t) return cjson.decode(cjson.encode(t)) end,
	bson = function(t) return bson.decode(bson.encode { inner = t.record, list = t.list }) end,
	sproto = function(t) return schema:decode("R", schema:encode("R", t.record)) end,
	pb = function(t) return pb.decode("R", pb.encode("R", t.record)) end,
	lpeg = function(t) return select(2, pcall(lpeg.P, t.rule)), (lpeg.P "word" / t.grammar):match "word" end,
}

it("reads a shared map of ids", function()
	local items = { "first", [-5] = "below" }
	for id = 1024, 1024 * 200, 512 do items[id], items[id + 1] = id, -id end
	sharetable.loadtable("ids", items)
	local shared = sharetable.query "ids"
	for id = -10, 1024 * 201 do assert(shared[id] == items[id], id) end
	assert.same(items, skynet.unpack(skynet.pack(shared)))
end)

for kind, make in pairs(kinds) do
	it("reads a table of the kind " .. kind, function()
		assert(protoc:load 'syntax = "proto3"; message R { int32 id = 1; repeated int32 tags = 2; }')
		local subject = make()
		for name, read in pairs(readers) do
			assert.same({ name, read(sample()) }, { name, read(subject) })
		end
	end)
end
