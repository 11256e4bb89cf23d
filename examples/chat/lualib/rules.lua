-- The rules of the chat. Edit one while the server runs under --watch: it holds at once, and nobody is disconnected.
local rules = {}

---@param typed string
---@return "line"|"roll"|"refusal" kind only the player sees a refusal
---@return string text
function rules.line(typed)
	local length = utf8.len(typed)
	if not length or length > 500 or not typed:find "%S" then return "refusal", "A line has 1 to 500 characters." end
	-- A kind of its own, so that nobody can type a roll.
	if typed == "/roll" then return "roll", "rolls a " .. math.random(6) end
	return "line", typed -- try typed:upper()
end

return rules
