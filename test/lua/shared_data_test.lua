local skynet = require "skynet"
local builder = require "skynet.datasheet.builder"
local datasheet = require "skynet.datasheet"
local service = require "skynet.service"
local sharedata = require "skynet.sharedata"
local sharetable = require "skynet.sharetable"

local function fails(expected, f, ...)
	local ok, problem = pcall(f, ...)
	assert.is_false(ok)
	assert.is_truthy(problem:find(expected, 1, true), problem)
end

local function write(path, text)
	local file <close> = assert(io.open(path, "wb"))
	file:write(text)
end

local function sample()
	local content = { id = 1 << 60, list = {}, names = { "b", "a" }, wide = {} }
	for i = 1, 200 do content.list[i], content.wide["k" .. i] = { n = i }, i end
	return content
end

local kinds = {
	sharetable = function(name, content) return sharetable.loadtable(name, content) or sharetable.query(name) end,
	sharedata = function(name, content) return sharedata.new(name, content) or sharedata.query(name) end,
	datasheet = function(name, content) return builder.new(name, content) or datasheet.query(name) end,
}

for kind, share in pairs(kinds) do
	describe(kind, function()
		it("reads like the table that it was made from", function()
			local source = sample()
			local shared = share("sample", source)
			source.list[1].n, source.extra = "changed", true
			assert.are.same(sample(), skynet.unpack(skynet.packstring(shared)))
			local cjson, bson = require "cjson", require "bson"
			assert.are.same(sample(), cjson.decode(cjson.encode(shared)))
			assert.are.same(sample(), bson.encode(shared):decode())
			assert.are.same({ 200, "b,a", "a" }, { #shared.list, table.concat(shared.names, ","), (select(2, table.unpack(shared.names))) })
			assert.are.equal(1 << 60, setmetatable({}, { __index = shared }).id)
			assert.are.same(sample(), skynet.unpack(skynet.packstring(share("a copy", shared))))
		end)

		it("can be encoded by pb and sproto", function()
			local shared, pb = share("message", { ids = { 1, 2 }, inner = { ids = { 3 } } }), require "pb"
			local schema = require("sproto").parse ".Node { ids 0 : *integer  inner 1 : Node }"
			require("protoc"):load "syntax = 'proto3'; message Node { repeated int32 ids = 1; Node inner = 2; }"
			assert.are.same({ ids = { 1, 2 }, inner = { ids = { 3 } } }, pb.decode("Node", pb.encode("Node", shared)))
			assert.are.same({ ids = { 1, 2 }, inner = { ids = { 3 } } }, (schema:decode("Node", schema:encode("Node", shared))))
		end)

		it("refuses every kind of write", function()
			local names = share("names", { "b", "a" })
			assert.has_error(function() names[1] = "c" end)
			for _, change in ipairs { table.sort, table.remove, function(t) table.insert(t, 1) end, function(t) rawset(t, 1, 1) end,
				function(t) setmetatable(t, {}) end } do
				assert.has_error(function() change(names) end)
			end
			assert.are.equal("b,a", table.concat(names, ","))
		end)

		it("says where a value cannot be shared", function()
			fails("at bad.rows.2.task", share, "bad", { rows = { {}, { task = coroutine.create(print) } } })
		end)
	end)
end

describe("sharedata", function()
	it("follows a place that goes and comes back", function()
		sharedata.new("places", { a = { b = { 1 } } })
		local b = sharedata.query "places".a.b
		sharedata.update("places", { a = 1 })
		sharedata.update("places", { c = { d = { 2 } } })
		fails("The key [places.a.b] doesn't exist after update", function() return b[1] end)
		sharedata.update("places", { a = { b = { 3 } } })
		assert.are.equal(3, b[1])
	end)

	it("keeps the old version when an update fails", function()
		sharedata.new("kept", { n = 1 })
		local cycle = {}
		cycle.left, cycle.right = cycle, cycle
		fails("inside itself", sharedata.update, "kept", cycle)
		fails("Invalid key type boolean in kept", sharedata.update, "kept", { [true] = 1 })
		assert.has_error(function() sharedata.update("kept", "n = = 2") end)
		assert.are.same({ n = 1 }, sharedata.deepcopy "kept")
	end)

	it("reads a file anew, with what it requires", function()
		write("shared_main.lua", "\239\187\191package.path = './?.lua'\r\nreturn { n = require 'shared_part' }\r\n")
		for n = 1, 2 do
			write("shared_part.lua", "return " .. n)
			sharedata.update("file", "@shared_main.lua")
			sharetable.loadfile "shared_main.lua"
			assert.are.same({ n, n }, { sharedata.query "file".n, sharetable.query "shared_main.lua".n })
		end
		os.remove "shared_main.lua"
		os.remove "shared_part.lua"
	end)
end)

describe("sharetable", function()
	it("keeps cycles, and tables that are keys", function()
		sharetable.loadstring("graph", "local a = {} a.self = a return { a = a, again = a, [a] = 'found' }")
		local graph = sharetable.query "graph"
		assert.is_true(graph.a.self == graph.again)
		assert.are.equal("found", graph[graph.a])
		assert.has_error(function() sharetable.loadstring("graph", "return { function() return print end }") end)
		assert.is_true(graph == sharetable.query "graph")
	end)

	it("updates keys, upvalues and suspended coroutines, of that name only", function()
		sharetable.loadtable("shop", { tea = { 1 }, gone = { 1 }, flat = { 1 } })
		sharetable.loadtable("other", { 1 })
		local shop, other = sharetable.query "shop", sharetable.query "other"
		local holder = { shop.gone, shop.flat, [shop.tea] = "key" }
		local captured = (function(tea) return function() return tea[1] end end)(shop.tea)
		local suspended = coroutine.wrap(function(tea) return coroutine.yield() or tea[1] end)
		suspended(shop.tea)
		sharetable.loadtable("shop", { tea = { 2 }, flat = 7 })
		sharetable.loadtable("other", { 2 })
		sharetable.update("shop", "absent")
		assert.are.same({ 2, 2, "key", 7, 1 }, { captured(), suspended(), holder[shop.tea], holder[2], other[1] })
		assert.is_nil(holder[1])
	end)
end)

it("shows each reader whole versions while they are replaced", function()
	local function publish(version)
		local content = { version = version, rows = {}, by_id = {} }
		for i = 1, 80 do content.rows[i], content.by_id[i * 1000 + version] = { version = version }, version end
		sharedata.update("race", content)
		sharetable.loadtable("race", content)
	end
	publish(0)
	local readers = {}
	for i = 1, 4 do
		readers[i] = service.new("reader" .. i, function()
			local host = require "skynet"
			local live = require("skynet.sharedata").query "race"
			host.dispatch("lua", function(_, _, at_least)
				for _, data in ipairs { live, (require("skynet.sharetable").query "race") } do
					local version = data.version
					assert(version >= at_least and #data.rows == 80)
					for _, row in ipairs(data.rows) do assert(row.version == version) end
					for _, value in pairs(data.by_id) do assert(value == version) end
				end
				host.retpack(live.version)
			end)
		end)
	end
	for version = 1, 100 do
		publish(version)
		for _, reader in ipairs(readers) do skynet.send(reader, "lua", version) end
	end
	for _, reader in ipairs(readers) do assert.are.equal(100, skynet.call(reader, "lua", 100)) end
end)
