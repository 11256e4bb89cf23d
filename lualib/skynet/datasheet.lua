-- The reading side of skynet.datasheet.builder.
return { query = require("skynet.datasheet.core").query }
