---@type table<string, integer> in gold
return { potion = 5, sword = 30, crown = 100 }
