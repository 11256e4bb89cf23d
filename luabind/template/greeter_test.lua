local skynet = require "skynet"

describe("the greeter", function()
	it("counts its visitors", function()
		local greeter = skynet.newservice "greeter"
		skynet.call(greeter, "lua", "greet", "first")
		assert.are.equal("Hello, second! You are visitor 2.", skynet.call(greeter, "lua", "greet", "second"))
	end)
end)
