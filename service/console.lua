-- Launches a service for each line of standard input: its name and arguments, or "snax" and those.
local skynet = require "skynet"
local socket = require "skynet.socket"

local function read_lines()
	local input = assert(socket.stdin())
	for line in function() return socket.readline(input) or nil end do
		local words = {}
		for word in line:gmatch("%S+") do words[#words + 1] = word end
		-- A launch that fails has logged why.
		if words[1] == "snax" then
			pcall(require("skynet.snax").newservice, table.unpack(words, 2))
		elseif words[1] then
			pcall(skynet.newservice, table.unpack(words))
		end
	end
end

skynet.start(function() skynet.fork(read_lines) end)
