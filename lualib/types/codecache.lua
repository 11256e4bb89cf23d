---@meta skynet.codecache

---The node's cache of compiled files, which is also skynet.cache.
---@class skynet.codecache
local codecache = {}

---Makes each file be read again when it is next loaded. Running services keep their code; luanet.reload changes that.
function codecache.clear() end

---Sets how this service uses the cache, or without an argument returns that. Raises for another word.
---@param mode? "ON"|"OFF"|"EXIST" "EXIST" uses what is cached, and adds nothing
---@return string?
function codecache.mode(mode) end

return codecache
