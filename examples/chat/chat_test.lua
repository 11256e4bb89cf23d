-- Run with `luanet test` in this folder. The test itself stands in for a player's agent.
local rules = require "rules"
local skynet = require "skynet"

describe("the rules", function()
	it("count characters, not bytes", function()
		assert.is_true(rules.is_name(("é"):rep(20)))
		assert.is_false(rules.is_name(("e"):rep(21)))
	end)

	it("refuse a blank or broken line", function()
		assert.is_nil(rules.line "  ")
		assert.is_nil(rules.line "\255")
	end)

	it("roll a die", function() assert.matches("^rolls a [1-6]$", rules.line "/roll") end)
end)

describe("a room", function()
	local room, shown

	before_each(function()
		room, shown = skynet.newservice "room", {}
		skynet.dispatch("lua", function(_, _, _, event) table.insert(shown, event) end)
	end)

	it("shows a line to its players", function()
		skynet.call(room, "lua", "join", "ada")
		skynet.call(room, "lua", "say", "42")
		assert.are.same({
			{ kind = "notice", text = "ada joined.", players = { "ada" } },
			{ kind = "line", name = "ada", text = "42" },
		}, shown)
	end)

	it("gives a name to one player", function()
		assert.is_true(skynet.call(room, "lua", "join", "ada"))
		assert.is_false(skynet.call(room, "lua", "join", "ada"))
	end)
end)

describe("the lobby", function()
	it("starts one room for players who come at once", function()
		local lobby, rooms = skynet.newservice "lobby", {}
		for i = 1, 2 do
			skynet.fork(function() rooms[i] = skynet.call(lobby, "lua", "enter", "garden") end)
		end
		while not (rooms[1] and rooms[2]) do skynet.sleep(1) end
		assert.are.equal(rooms[1], rooms[2])
		assert.are_not.equal(rooms[1], skynet.call(lobby, "lua", "enter", "cellar"))
	end)
end)
