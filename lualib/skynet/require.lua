-- The host's own require does this module's work.
---@class skynet.require
---@field require fun(name: string): any is the global require
---@field init_all fun() runs the functions that skynet.init has collected
return { require = require, init = require("skynet.base").init, init_all = require("luanet.core").init_all }
