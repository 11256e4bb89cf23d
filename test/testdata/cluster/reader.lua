local skynet = require "skynet"

local main = tonumber((...))

skynet.start(function()
	skynet.timeout(0, function()
		local number = 0
		for line in io.lines() do
			number = number + 1
			skynet.send(main, "lua", number, line)
		end
	end)
end)
