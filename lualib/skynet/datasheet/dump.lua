-- Turns a table into the bytes of a compiled datasheet, and back.
local core = require "skynet.datasheet.core"

---@class skynet.datasheet.dump
return { dump = core.dump, undump = core.undump }
