local builder = require "skynet.datasheet.builder"
local cluster = require "skynet.cluster"
local datacenter = require "skynet.datacenter"
local datasheet = require "skynet.datasheet"
local luanet = require "luanet"
local sharedata = require "skynet.sharedata"
local sharetable = require "skynet.sharetable"
local skynet = require "skynet.manager"

sharedata.new("of the file", { row = { price = 1 } })
local held = sharedata.query("of the file").row

describe("shared data", function()
	setup(function()
		sharedata.new("of setup", { 1 })
		sharetable.loadtable("of setup", { 1 })
		builder.new("of setup", { 1 })
		datacenter.set("of setup", 1)
	end)

	for round = 1, 3 do
		it("is as setup left it, in round " .. round, function()
			assert.are.same({ 1, 1, 1, 1, 1 }, {
				held.price, sharedata.query("of setup")[1], sharetable.query("of setup")[1], datasheet.query("of setup")[1], datacenter.get "of setup",
			})
			assert.is_nil(sharetable.query "own")
			assert.is_nil(datacenter.get "own")
			sharedata.new("own", "return {}")
			builder.new("own", {})
			sharetable.loadtable("own", {})
			datacenter.set("own", true)
			sharedata.update("of the file", { other = {} })
			sharedata.delete "of setup"
			sharetable.loadtable("of setup", { 2 })
			builder.update("of setup", { 2 })
			datacenter.set("of setup", 2)
		end)
	end
end)

it("shared data of a setup ends with its block", function() assert.is_nil(sharetable.query "of setup") end)

describe("a mock", function()
	local real
	setup(function()
		real = skynet.newservice "echo"
		skynet.name(".taken", real)
	end)

	it("stands in for a name, taken or not", function()
		local noted
		luanet.mock(".free", { add = function(a, b) return a + b end, note = function(text) noted = text end })
		luanet.mock(".taken", { who = function() return "the mock" end })
		skynet.send(".free", "lua", "note", "early")
		assert.are.equal(3, skynet.call(".free", "lua", "add", 1, 2))
		assert.are.equal("the mock", skynet.call(".taken", "lua", "who"))
		assert.are.equal("early", noted)
		assert.has_error(function() skynet.call(".free", "lua", "mul") end, "the mock of .free has no command 'mul'")
	end)

	it("gives names back", function()
		assert.is_nil(skynet.localname ".free")
		assert.are.equal(real, skynet.localname ".taken")
	end)

	it("stands in for a service of another node", function()
		local noted
		luanet.mock("db@store", { get = function(key) return { key } end, note = function(text) noted = text end })
		luanet.mock("db", ".slow", { get = function() return skynet.sleep(100) or "late" end })
		cluster.send("db", "@store", "note", "sent")
		assert.are.same({ "a" }, cluster.call("db", "@store", "get", "a"))
		assert.are.same({ "b" }, cluster.call("db", cluster.query("db", "store"), "get", "b"))
		assert.are.same({ "c" }, skynet.call(cluster.proxy "db@store", "lua", "get", "c"))
		assert.are.equal("late", cluster.call("db", ".slow", "get"))
		assert.are.equal("sent", noted)
		assert.has_error(function() cluster.call("db", "@store", "put") end, "the mock of @store on node db has no command 'put'")
		assert.has_error(function() cluster.call("db", "@other", "get") end, "has mocked that node, but not @other")
	end)

	it("leaves that node after its test", function()
		cluster.reload { __nowaiting = true }
		assert.has_error(function() cluster.call("db", "@store", "get") end, "cannot be reached")
	end)
end)
