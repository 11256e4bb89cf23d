-- The node stops when this script returns. For a server, put these lines in skynet.start(function() ... end).
local skynet = require "skynet"

local greeter = skynet.newservice "greeter"
print(skynet.call(greeter, "lua", "greet", "world"))
