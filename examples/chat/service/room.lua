-- One room: its players, and what they said last.
local luanet = require "luanet"
local rules = require "rules"
local skynet = require "skynet"

local HISTORY <const> = 50

---@type table<integer, string> names by agent
local players = {}
local history = {}

---@param event table
local function broadcast(event)
	for agent in pairs(players) do skynet.send(agent, "lua", "show", event) end
end

---@param text string
local function announce(text)
	local names = {}
	for _, name in pairs(players) do names[#names + 1] = name end
	table.sort(names)
	broadcast { kind = "notice", text = text, players = names }
end

local commands = {}

---@param agent integer
---@param name string
---@return boolean # false if the name is taken
function commands.join(agent, name)
	for _, taken in pairs(players) do
		if taken == name then return false end
	end
	for _, line in ipairs(history) do skynet.send(agent, "lua", "show", line) end
	players[agent] = name
	announce(name .. " joined.")
	-- However the agent ends, even by an error or a kill.
	luanet.on_exit(agent, function()
		players[agent] = nil
		announce(name .. " left.")
	end)
	return true
end

---@param agent integer
---@param typed string
---@return string? refusal
function commands.say(agent, typed)
	local text, refusal = rules.line(typed)
	if not text then return refusal end
	local line = { kind = "line", name = players[agent], text = text }
	table.insert(history, line)
	if #history > HISTORY then table.remove(history, 1) end
	broadcast(line)
end

commands.close = skynet.exit

skynet.start(function()
	skynet.dispatch("lua", function(_, source, command, ...) skynet.retpack(commands[command](source, ...)) end)
end)
