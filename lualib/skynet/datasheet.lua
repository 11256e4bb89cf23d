-- The reading side of skynet.datasheet.builder.
---@class skynet.datasheet
return { query = require("skynet.datasheet.core").query }
