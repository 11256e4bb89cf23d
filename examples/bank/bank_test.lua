local skynet = require "skynet"

describe("the bank", function()
	it("keeps a deposit that is made during another", function()
		local bank = skynet.newservice "bank"
		skynet.send(bank, "lua", "deposit", "savings", 10)
		local teller = skynet.newservice("teller", bank)
		skynet.call(teller, "lua", "savings", 5)
		skynet.sleep(100)
		assert.are.equal(15, skynet.call(bank, "lua", "balance", "savings"))
	end)
end)
