-- Stands in for the service of this name, or for the one in its argument, and passes each message to the test that mocked it.
local skynet = require "skynet"

local mocked = SERVICE_NAME == "luanet_mock" and ... or SERVICE_NAME

-- One that has a name gets messages before it has started.
skynet.dispatch("lua", function(_, _, ...)
	skynet.retpack(skynet.call(".luanet_tester", "debug", "MOCK", mocked, ...))
end)

skynet.start(function() end)
