-- Serves one customer. Its argument is the bank's address.
local skynet = require "skynet"

local bank = tonumber((...)) --[[@as integer]]

skynet.start(function()
	skynet.dispatch("lua", function(_, _, account, amount)
		skynet.call(bank, "lua", "deposit", account, amount)
		skynet.ret()
	end)
end)
