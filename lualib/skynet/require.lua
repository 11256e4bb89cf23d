-- The host's own require does this module's work.
return { require = require, init = require("skynet.base").init, init_all = require("luanet.core").init_all }
