-- Keeps the balances, as a database would.
local skynet = require "skynet"

local balances = {}
local CMD = {}

---@param account string
---@return integer
function CMD.get(account) return balances[account] or 0 end

---@param account string
---@param balance integer
function CMD.set(account, balance) balances[account] = balance end

skynet.start(function()
	skynet.dispatch("lua", function(_, _, command, ...) skynet.retpack(CMD[command](...)) end)
end)
