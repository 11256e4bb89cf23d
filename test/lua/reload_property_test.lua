-- Makes several random edits at once to a generated service and data file. Each row and closure has an
-- identity that only this test knows, so it can tell when one has been given the form of another.
local skynet = require "skynet"
local luanet = require "luanet"
local sharedata = require "skynet.sharedata"
local sharetable = require "skynet.sharetable"

local SEEDS, ROUNDS = 8, 8

local last = 1000
local function fresh()
	last = last + 1
	return last
end

local function pick(list) return list[math.random(#list)] end

local function join(list, text_of)
	local parts = {}
	for i, item in ipairs(list) do parts[i] = text_of(item) end
	return table.concat(parts, "\n")
end

local ROW_STYLES = {
	named = function(row) return ("id = %d, name = 'item%d', price = %d"):format(row.id, row.id, row.price) end,
	labelled = function(row) return ("price = %d, label = 'item%d'"):format(row.price, row.id) end,
	listed = function(row) return ("%d, 'item%d', %d"):format(row.id, row.id, row.price) end,
	nameless = function(row) return ("x = %d, price = %d"):format(row.amount, row.price) end,
}

local CLOSURE_STYLES = {
	function(c) return ("later(%d, function() return gold * 0 + %d end)"):format(c.delay, c.amount) end,
	function(c) return ("later(%d, function() return %d, 'job%d' end)"):format(c.delay, c.amount, c.id) end,
	function(c) return ("later(1, function() return %d, 'job%d' end)"):format(c.amount, c.id) end,
}

local function new_item()
	return { id = fresh(), amount = fresh(), delay = fresh(), price = math.random(3), closure_style = pick(CLOSURE_STYLES) }
end

local function edit(list)
	local at, kind = math.random(#list), math.random(6)
	if kind == 1 then
		table.insert(list, math.random(#list + 1), new_item())
	elseif kind == 2 and #list > 2 then
		table.remove(list, at)
	elseif kind == 3 then
		local moved = table.remove(list, at)
		table.insert(list, math.random(#list + 1), moved)
	elseif kind == 4 then
		list[at].delay, list[at].extra = fresh(), not list[at].extra and fresh() or nil
	else
		list[at].amount, list[at].price = fresh(), math.random(3)
	end
end

local function row_text(model, row)
	return ("{ %s%s },"):format(ROW_STYLES[model.style](row), row.extra and (", extra = { %d }"):format(row.extra) or "")
end

local function data_text(model) return "return {\n" .. join(model.rows, function(row) return row_text(model, row) end) .. "\n}" end

local SERVICE = [[
local skynet = require "skynet"
local sharedata, sharetable = require "skynet.sharedata", require "skynet.sharetable"
local module = require "$data"
local CMD, F, held, pending = {}, {}, {}, nil
local gold = $gold
local function Wallet(cap) return { coins = 0, cap = cap } end
local wallet = Wallet($gold)
local fields = {
$fields
}
local rows = {
$rows
}
local actions = {
$actions
}
$functions
local function later(_, callback) pending[#pending + 1] = callback end
function CMD.arm()
	pending = {}
$closures
end
local function current()
	return { rows = rows, module = module, sharedata = sharedata.query "$data", sharetable = sharetable.query "$data.lua",
		closures = pending, actions = actions, functions = F }
end
local function form(value)
	if type(value) == "function" then return { (value()) } end
	if type(value) ~= "table" then return value end
	local copy = {}
	for key, inner in pairs(value) do copy[key] = form(inner) end
	return copy
end
function CMD.hold(ids)
	CMD.arm()
	for kind, list in pairs(current()) do
		for key, value in pairs(list) do held[#held + 1] = { kind = kind, id = ids[kind][key], value = value } end
	end
end
function CMD.earn(key)
	gold, wallet.coins, fields[key] = gold + 1, wallet.coins + 1, "earned"
	return gold, wallet.coins
end
function CMD.show()
	CMD.arm()
	return form(held), form(current()), gold, wallet.coins, fields
end
skynet.start(function()
	skynet.dispatch("lua", function(_, _, command, ...) skynet.retpack(CMD[command](...)) end)
end)]]

local function service_text(model)
	return (SERVICE:gsub("%$(%a+)", {
		data = model.data, gold = fresh(),
		fields = join(model.fields, function(f) return ("f%d = %d,"):format(f.id, f.amount) end),
		rows = join(model.rows, function(row) return row_text(model, row) end),
		actions = join(model.actions, function(a) return ("function() return %d, 'action%d' end,"):format(a.amount, a.id) end),
		functions = join(model.functions, function(f) return ("function F.f%d() return %d end"):format(f.id, f.amount) end),
		closures = join(model.closures, function(c) return c.closure_style(c) end),
	}))
end

local function save(model)
	for name, text in pairs { [model.service] = service_text(model), [model.data] = data_text(model) } do
		local file <close> = assert(io.open(name .. ".lua", "w"))
		file:write(text)
	end
end

local IS_ROW = { rows = true, module = true, sharedata = true, sharetable = true }

-- Returns what a new service would have, the id under each key, and the form of each id. All are by kind.
local function expected(model)
	local lists, ids, forms, rows = {}, {}, {}, load(data_text(model))()
	for _, kind in ipairs { "rows", "module", "sharedata", "sharetable", "closures", "actions", "functions" } do
		lists[kind], ids[kind], forms[kind] = {}, {}, {}
		for i, item in ipairs(IS_ROW[kind] and model.rows or model[kind]) do
			local key, form = kind == "functions" and "f" .. item.id or i, IS_ROW[kind] and rows[i] or { item.amount }
			lists[kind][key], ids[kind][key], forms[kind][item.id] = form, item.id, form
		end
	end
	return lists, ids, forms
end

local function same(a, b)
	if type(a) ~= "table" or type(b) ~= "table" then return a == b end
	for key, value in pairs(a) do if not same(value, b[key]) then return false end end
	for key in pairs(b) do if a[key] == nil then return false end end
	return true
end

local KINDS = { "rows", "closures", "actions", "functions", "fields" }

local function play(seed, took)
	math.randomseed(seed)
	local style = ({ "named", "labelled", "listed", "nameless" })[seed % 4 + 1]
	local model = { service = "generated" .. seed, data = "generated_data" .. seed, style = style }
	for _, kind in ipairs(KINDS) do model[kind] = { new_item(), new_item(), new_item(), new_item() } end
	save(model)
	sharedata.new(model.data, "@" .. model.data .. ".lua")
	sharetable.loadfile(model.data .. ".lua")
	local address, earned = skynet.newservice(model.service), {}
	local function call(...) return skynet.call(address, "lua", ...) end
	for round = 1, ROUNDS do
		call("hold", (select(2, expected(model))))
		local key = "f" .. pick(model.fields).id
		local gold, coins = call("earn", key)
		local before, old_text = call "show", service_text(model)
		earned[key] = true
		for _ = 1, math.random(3, 12) do edit(model[pick(KINDS)]) end
		save(model)
		assert(luanet.reload())

		local lists, _, forms = expected(model)
		local held, current, gold_now, coins_now, fields = call "show"
		local where = ("seed %d, round %d, from\n%s\nto\n%s"):format(seed, round, old_text, service_text(model))
		assert.are.same(lists, current, where)
		assert.are.same({ gold, coins }, { gold_now, coins_now }, where)
		for name in pairs(earned) do assert.are.equal("earned", fields[name], where) end
		for _, f in ipairs(model.fields) do assert(earned["f" .. f.id] or fields["f" .. f.id] == f.amount, where) end
		for i, item in ipairs(held) do
			local old, new = before[i].value, forms[item.kind][item.id]
			local is_clear = item.kind == "functions" or item.kind == "actions" or IS_ROW[item.kind] and (style == "named" or style == "listed")
			assert(same(item.value, new) or same(item.value, old) and not (new and is_clear), ("%s %d, %s"):format(item.kind, item.id, where))
			if not same(item.value, old) then took[item.kind] = (took[item.kind] or 0) + 1 end
		end
	end
	require("skynet.manager").kill(address)
	os.remove(model.service .. ".lua")
	os.remove(model.data .. ".lua")
end

it("each held row and closure has its own old form or its own new one, and changed state stays", function()
	local took = {}
	for seed = 1, SEEDS do play(seed, took) end
	for kind in pairs(expected { rows = {}, closures = {}, actions = {}, functions = {} }) do
		assert((took[kind] or 0) >= SEEDS, kind .. " hardly ever took an edit")
	end
end)
