-- Stands in for the service of this name, and passes each message to the test that mocked it.
local skynet = require "skynet"

skynet.start(function()
	skynet.dispatch("lua", function(_, _, ...)
		skynet.retpack(skynet.call(".luanet_tester", "debug", "MOCK", SERVICE_NAME, ...))
	end)
end)
