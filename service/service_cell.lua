-- Becomes the function that skynet.service.new was given. Its first message brings the code.
local skynet = require "skynet"

local name = ...

skynet.start(function()
	skynet.dispatch("lua", function(_, _, code, ...)
		skynet.dispatch("lua", function() error(("No dispatch function in service '%s'"):format(name), 0) end)
		-- This service has started already, so the function's own start runs within this call.
		local start = function() end
		skynet.start = function(own_start) start = own_start end ---@diagnostic disable-line: duplicate-set-field
		assert(load(code, name))(...)
		start()
		skynet.ret()
	end)
end)
