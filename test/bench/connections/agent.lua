local skynet = require "skynet"
local socket = require "skynet.socket"

skynet.start(function()
	skynet.dispatch("lua", function(_, _, fd)
		assert(socket.start(fd))
		for line in function() return socket.readline(fd) or nil end do socket.write(fd, line .. "\n") end
		socket.close(fd)
		skynet.exit()
	end)
end)
