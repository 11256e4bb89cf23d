-- luacheck: globals init response
local snax = require "skynet.snax"

function init() snax.enablecluster() end

function response.greet(name) return "hello " .. name end
