-- An entity for each player's name.
local skynet = require "skynet"
local luanet = require "luanet"
local prices = require "prices"
local trade = require "trade"

local name = ...

---@type table<string, function>
local CMD = {}

function CMD.look() return { name = name, bag = trade.bag(), node = luanet.node_name() } end

---@param item string
function CMD.buy(item)
	if not prices[item] then return false, "the shop has no such thing" end
	return trade.offer("shop", "market", { gold = prices[item] }, { [item] = 1 })
end

---@param friend string
---@param item string
function CMD.give(friend, item) return trade.offer("player", friend, { [item] = 1 }, {}) end

---A player takes gifts only.
---@param from string
---@param offer shop.Offer
function CMD.answer(from, offer) return trade.answer(from, offer, next(offer.want) == nil) end

skynet.start(function()
	trade.open(name, { gold = 100 })
	skynet.dispatch("lua", function(_, _, command, ...) skynet.retpack(CMD[command](...)) end)
end)
