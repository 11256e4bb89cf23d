-- Trades between two entities, in which a crash at any moment neither loses nor copies anything.
-- The one that offers saves the offer together with its payment, and repeats it until it has an answer.
-- The other saves its answer together with its side, and gives a repeated offer the same answer.
local skynet = require "skynet"
local entity = require "luanet.entity"
local luanet = require "luanet"
local queue = require "skynet.queue"

---@alias shop.Goods table<string, integer> counts by name; gold is one

---@class shop.Offer
---@field number integer counts up for each entity that offers
---@field kind string
---@field id string
---@field give shop.Goods
---@field want shop.Goods

local RETRY_TICKS = 100

local trade = {}

---@type { bag: shop.Goods, offers: integer, open: shop.Offer?, answers: table<string, { number: integer, accepted: boolean }> }
local state
---@type string
local own_name
local in_turn = queue()

---@param goods shop.Goods
---@param sign integer
local function add(goods, sign)
	for name, count in pairs(goods) do state.bag[name] = (state.bag[name] or 0) + sign * count end
end

---@param goods shop.Goods
---@return boolean
local function has(goods)
	for name, count in pairs(goods) do
		if math.type(count) ~= "integer" or count < 0 or count > (state.bag[name] or 0) then return false end
	end
	return true
end

---Raises if the offer stays open.
---@return boolean? accepted
local function settle()
	local offer = state.open
	if not offer then return nil end
	entity.save() -- the other side must never see an offer that a crash could undo
	local accepted = entity.call(offer.kind, offer.id, "answer", own_name, offer)
	add(accepted and offer.want or offer.give, 1)
	state.open = nil -- needs no save: after a crash, the same answer comes again
	return accepted
end

local function settle_at_last()
	if not pcall(in_turn, settle) then luanet.after(RETRY_TICKS, settle_at_last) end
end

---Loads the entity, and goes on with an offer that a crash has left open.
---@param id string
---@param bag shop.Goods what a new one has
function trade.open(id, bag)
	own_name, state = SERVICE_NAME .. ":" .. id, entity.load { bag = bag, offers = 0, answers = {} }
	if state.open then skynet.fork(settle_at_last) end
end

---@return shop.Goods
function trade.bag() return in_turn(function() return state.bag end) end

---If this raises, the trade may yet be made: it is tried again until the other side has answered.
---@param kind string
---@param id string
---@param give shop.Goods
---@param want shop.Goods
---@return boolean made
---@return string? reason
function trade.offer(kind, id, give, want)
	return in_turn(function()
		settle()
		if not has(give) then return false, "you cannot afford that" end
		add(give, -1)
		state.offers = state.offers + 1
		state.open = { number = state.offers, kind = kind, id = id, give = give, want = want }
		local settled, accepted = pcall(settle)
		if not settled then
			luanet.after(RETRY_TICKS, settle_at_last)
			error(accepted, 0)
		end
		return accepted, not accepted and "the offer was refused" or nil
	end)
end

---Does not wait its turn, or two entities that make each other offers would wait for ever.
---@param from string
---@param offer shop.Offer
---@param agreeable boolean
---@return boolean accepted
function trade.answer(from, offer, agreeable)
	local answer = state.answers[from]
	if not answer or answer.number < offer.number then
		answer = { number = offer.number, accepted = agreeable and has(offer.want) }
		state.answers[from] = answer
		if answer.accepted then
			add(offer.want, -1)
			add(offer.give, 1)
		end
	end
	entity.save() -- also for a repeat, since the first save may have failed
	return answer.accepted
end

return trade
