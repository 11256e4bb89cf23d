-- The rules of the chat. Edit one while the server runs under --watch: it holds at once, and nobody is disconnected.
local rules = {}

---@param name any
---@return boolean
function rules.is_name(name)
	local length = type(name) == "string" and name:find "%S" and not name:find "%c" and utf8.len(name)
	return (length or math.huge) <= 20
end

---@param typed string
---@return string? text what the room sees
---@return string? refusal what only the player sees
function rules.line(typed)
	local length = utf8.len(typed)
	if not length or length > 500 or not typed:find "%S" then return nil, "A line has 1 to 500 characters." end
	if typed == "/roll" then return "rolls a " .. math.random(6) end
	return typed -- try typed:upper()
end

return rules
