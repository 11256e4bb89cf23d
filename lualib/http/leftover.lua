-- Bytes that were read past the end of a request wait here for the next reader of that connection.
-- Many servers make a new read function for each request, so ours take such bytes back themselves:
-- read(leftover, bytes) returns whether it did. Any other function has to be passed again to get them.
local leftover = {}

---Made when first needed, since a weak table costs its service sweeps.
---@type table<any, string?>?
local kept

---@param read http.Read
---@return boolean
local function takes_back(read)
	if type(read) ~= "function" then return false end
	local source = debug.getinfo(read, "S").source
	return source == "@luanet:lualib/http/sockethelper.lua" or source == "@luanet:lualib/http/tlshelper.lua"
end

---@param holder any the bytes go when it does
---@return string
function leftover.take(holder)
	local bytes = kept and kept[holder]
	if not kept or not bytes then return "" end
	kept[holder] = nil
	return bytes
end

---@param holder any
---@param bytes string
function leftover.keep(holder, bytes)
	kept = kept or setmetatable({}, { __mode = "k" })
	local later = kept[holder]
	kept[holder] = later and bytes .. later or bytes
end

---@param read http.Read
---@param bytes string
function leftover.give_back(read, bytes)
	if bytes ~= "" and not (takes_back(read) and read(leftover --[[@as any]], bytes)) then leftover.keep(read, bytes) end
end

return leftover
