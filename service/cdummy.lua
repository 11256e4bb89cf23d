-- A project's own bootstrap service may launch this. The host keeps global names itself.
local skynet = require "skynet"

skynet.start(function() end)
