-- Prints the memory of each service and of the node, and exits.
local skynet = require "skynet"
local memory = require "skynet.memory"

skynet.start(function()
	for handle, bytes in pairs(memory.info()) do print(("%s %gK"):format(skynet.address(handle), bytes / 1024)) end
	print("Total memory:", memory.total())
	print("Total block:", memory.block())
	skynet.exit()
end)
