-- The start service of a node that a Go program runs without a script. It keeps the node up.
local skynet = require "skynet"

skynet.start(function() end)
