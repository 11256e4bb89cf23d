-- An entity for each shop. Its stock is scarce, so it must be the only one in the cluster.
local skynet = require "skynet"
local prices = require "prices"
local trade = require "trade"

local name = ...

---@type table<string, function>
local CMD = {}

function CMD.look() return { prices = prices, stock = trade.bag() } end

---@param from string
---@param offer shop.Offer
function CMD.answer(from, offer)
	local due = 0
	for item, count in pairs(offer.want) do due = due + (prices[item] or math.huge) * count end
	return trade.answer(from, offer, (offer.give.gold or 0) >= due)
end

skynet.start(function()
	trade.open(name, { potion = 1000, sword = 20, crown = 1 })
	skynet.dispatch("lua", function(_, _, command, ...) skynet.retpack(CMD[command](...)) end)
end)
