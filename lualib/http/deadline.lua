local skynet = require "skynet"
local socket = require "skynet.socket"

---Shuts the socket down when the time is up, which ends any wait on it.
---@param fd integer
---@param ticks integer?
---@return fun(): boolean cancel returns whether the time was up
return function(fd, ticks)
	local expired = false
	local timer = ticks and skynet.timeout(ticks, function()
		expired = true
		socket.shutdown(fd)
	end)
	return function()
		if timer and not expired then skynet.killthread(timer) end
		timer = nil
		return expired
	end
end
