local skynet = require "skynet.manager"
local entity = require "luanet.entity"

local function player(name, ...) return entity.call("player", name, ...) end
local function bag(name) return player(name, "look").bag end
local function stock() return entity.call("shop", "market", "look").stock end

local function kill(line)
	for address, launched in pairs(skynet.call(".launcher", "lua", "LIST")) do
		if launched == "snlua " .. line then skynet.kill(address) end
	end
end

describe("the shop", function()
	it("sells what a player can afford", function()
		assert.is_true((player("ann", "buy", "sword")))
		assert.are.same({ false, "you cannot afford that" }, { player("ann", "buy", "crown") })
		assert.are.same({ gold = 70, sword = 1 }, bag "ann")
		assert.are.same({ gold = 30, sword = 19, potion = 1000, crown = 1 }, stock())
	end)

	it("sells its one crown once, and gives the others their gold back", function()
		for i = 1, 5 do entity.send("player", i, "buy", "crown") end
		local crowns, gold = 0, 0
		for i = 1, 5 do crowns, gold = crowns + (bag(i).crown or 0), gold + bag(i).gold end
		assert.are.same({ 1, 400 }, { crowns, gold })
	end)

	it("lets two players give to each other at once", function()
		entity.send("player", "ann", "give", "bo", "gold")
		entity.send("player", "bo", "give", "ann", "gold")
		entity.send("player", "bo", "give", "ann", "gold")
		skynet.sleep(1)
		assert.are.same({ 101, 99 }, { bag("ann").gold, bag("bo").gold })
	end)

	-- Each yield lets the trade go a step further before the crash.
	for _, victim in ipairs { "player ann", "shop market" } do
		for steps = 0, 8 do
			it(("neither loses nor copies when %s crashes after %d steps"):format(victim, steps), function()
				player("ann", "buy", "sword")
				skynet.fork(pcall, player, "ann", "buy", "sword")
				for _ = 1, steps do skynet.yield() end
				kill(victim)
				bag "ann"
				skynet.sleep(200)
				local hers, shops = bag "ann", stock()
				assert.are.same({ 100, 20, 30 * hers.sword }, { hers.gold + shops.gold, hers.sword + shops.sword, shops.gold })
			end)
		end
	end
end)
