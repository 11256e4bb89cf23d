local skynet = require "skynet"
local queue = require "skynet.queue"

local store
local lock = queue()
local CMD = {}

---@param account string
---@param amount integer
local function deposit(account, amount)
	local balance = skynet.call(store, "lua", "get", account) -- other messages are handled meanwhile
	skynet.call(store, "lua", "set", account, balance + amount)
end

---@param account string
---@param amount integer
function CMD.deposit(account, amount) lock(deposit, account, amount) end

---@param account string
---@return integer
function CMD.balance(account) return skynet.call(store, "lua", "get", account) end

skynet.start(function()
	store = skynet.uniqueservice "store"
	skynet.dispatch("lua", function(_, _, command, ...) skynet.retpack(CMD[command](...)) end)
end)
