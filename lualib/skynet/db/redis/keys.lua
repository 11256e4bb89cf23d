-- Which argument of a command is its first key, for those where that is not the first.

---@alias redis.KeyFinder fun(args: any[]): any

---@type redis.KeyFinder
local function second(args) return args[2] end

---@param position integer of the number of keys, which follow it
---@return redis.KeyFinder
local function counted(position)
	return function(args) return tonumber(args[position]) ~= 0 and args[position + 1] end
end

---@param keyword string
---@param from integer where the options begin
---@param skipped table<string, integer> how many values other options take
---@return redis.KeyFinder
local function after(keyword, from, skipped)
	return function(args)
		local i = from
		while args[i] do
			local word = tostring(args[i]):lower()
			if word == keyword then return args[i + 1] end
			i = i + 1 + (skipped[word] or 0)
		end
	end
end

local first_stream = after("streams", 1, { group = 2 })
local first_migrant = after("keys", 6, { auth = 1, auth2 = 2 })

---@type table<string, redis.KeyFinder>
local finders = {
	xread = first_stream,
	xreadgroup = first_stream,
	migrate = function(args) return args[3] ~= "" and args[3] or first_migrant(args) end,
}

for finder, names in pairs {
	[second] = "bitop debug memory object pfdebug xgroup xinfo",
	[counted(1)] = "lmpop msetex sintercard zdiff zinter zintercard zmpop zunion",
	[counted(2)] = "blmpop bzmpop eval_ro evalsha_ro fcall fcall_ro",
} do
	for name in names:gmatch "%S+" do finders[name] = finder end
end

local UNROUTABLE = { info = true, multi = true, exec = true, slaveof = true, config = true, shutdown = true }

---A command with no key goes by its first argument.
---@param command string in lower case
---@param args any[]
---@return any # nil if no node suits the command
return function(command, args)
	if UNROUTABLE[command] then return nil end
	if command == "eval" or command == "evalsha" then return args[3] end -- as in skynet, even where that is no key
	return finders[command] and finders[command](args) or args[1]
end
