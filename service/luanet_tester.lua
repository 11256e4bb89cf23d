-- The service in which luanet test runs one test file.
local skynet = require "skynet"

skynet.start(function() skynet.fork(require("luanet.test").run) end)
