-- Three tellers pay into one account at once.
local skynet = require "skynet"

local bank = skynet.newservice "bank"
local deposits = skynet.request()
for _, amount in ipairs { 10, 20, 30 } do
	deposits:add { skynet.newservice("teller", bank), "lua", "savings", amount }
end
for _, results in deposits:select() do assert(results, "a deposit failed") end
print("savings hold " .. skynet.call(bank, "lua", "balance", "savings"))
