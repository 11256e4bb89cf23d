-- 16 clients that each send bursts of 100 packets through the gate to an agent, which answers the last of a burst.
local skynet = require "skynet"
local socket = require "skynet.socket"
local measure = require "measure"

if ... == "agent" then
	skynet.register_protocol { name = "client", id = skynet.PTYPE_CLIENT, unpack = skynet.tostring, dispatch = function(fd, _, text)
		skynet.ignoreret()
		if text == "last" then socket.write(fd, "\n") end
	end }
	skynet.start(function() end)
	return
end

measure.main(function()
	local clients, bursts, size = 16, 200, 100
	local gate = skynet.newservice "gate"
	skynet.dispatch("lua", function(_, _, _, event, fd)
		if event == "open" then skynet.call(gate, "lua", "forward", fd, 0, skynet.newservice("gated", "agent")) end
	end)
	local _, port = skynet.call(gate, "lua", "open", { address = "127.0.0.1", port = 0, nodelay = true, watchdog = skynet.self() })
	local burst = string.pack(">s2", ("x"):rep(30)):rep(size - 1) .. string.pack(">s2", "last")
	measure.rate("gate_packets_per_s", clients * bursts * size, function()
		measure.together(clients, function()
			local id = assert(socket.open("127.0.0.1", port))
			for _ = 1, bursts do
				socket.write(id, burst)
				assert(socket.readline(id))
			end
		end)
	end)
end)
