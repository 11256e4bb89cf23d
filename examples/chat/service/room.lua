-- One room: its players, and what they said last.
local luanet = require "luanet"
local names = require "names"
local rules = require "rules"
local skynet = require "skynet"

local HISTORY <const> = 50

---@class chat.Event what a page is sent
---@field kind "line"|"roll"|"notice"|"heartbeat"
---@field name? string apart from the text, so that the page can keep each in its own writing direction
---@field text? string
---@field id? string lets a page that reconnects skip the history that it has
---@field players? string[]

---@type table<integer, string> names by agent
local players = {}
---@type table<string, true?> the shapes of their names
local taken = {}
---@type chat.Event[]
local history = {}

---@param event chat.Event
local function broadcast(event)
	for agent in pairs(players) do skynet.send(agent, "lua", "show", event) end
end

---@param name string
---@param text string
local function announce(name, text)
	local present = {}
	for _, player in pairs(players) do present[#present + 1] = player end
	table.sort(present)
	broadcast { kind = "notice", name = name, text = text, players = present }
end

local commands = {}

---@param agent integer
---@param name string
---@return string? refusal
function commands.join(agent, name)
	local shape = names.shape(name)
	if taken[shape] then return "That name is taken in this room, or one that looks like it." end
	-- The cleanup comes first, so that it runs however the agent ends, even if the rest of this function raises.
	luanet.on_exit(agent, function()
		players[agent], taken[shape] = nil, nil
		announce(name, "left.")
	end)
	players[agent], taken[shape] = name, true
	for _, line in ipairs(history) do skynet.send(agent, "lua", "show", line) end
	announce(name, "joined.")
end

---@param agent integer
---@param typed string
---@return string? refusal
function commands.say(agent, typed)
	local kind, text = rules.line(typed)
	if kind == "refusal" then return text end
	assert(utf8.len(text), "the rules made text that is not UTF-8")
	local line = { kind = kind, name = players[agent], text = text, id = ("%x"):format(math.random(0)) }
	table.insert(history, line)
	if #history > HISTORY then table.remove(history, 1) end
	broadcast(line)
end

commands.close = skynet.exit

skynet.start(function()
	skynet.dispatch("lua", function(_, source, command, ...) skynet.retpack(commands[command](source, ...)) end)
	-- Runs when a stop begins, while the agents and their connections still work.
	luanet.on_drain(function() broadcast { kind = "notice", text = "The server is about to stop. Goodbye!" } end)
end)
