-- The server of TestTenThousandConnections: each client gets an agent, which waits to read it.
local skynet = require "skynet"
local socket = require "skynet.socket"

skynet.start(function()
	local listener, _, port = socket.listen("127.0.0.1", 0)
	socket.start(listener, function(fd) skynet.send(skynet.newservice "agent", "lua", fd) end)
	print("port " .. port)
end)
