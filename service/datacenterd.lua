-- The tree behind skynet.datacenter.
local skynet = require "skynet"

local tree = {}

---@class Watch
---@field waiting skynet.Response[] for the value at this path
---@field below table<any, Watch>

---@return Watch
local function new_watch() return { waiting = {}, below = {} } end

local watches = new_watch()

---@param ... any
---@return any
local function lookup(...)
	local value = ... ~= nil and tree or nil
	for _, key in ipairs { ... } do
		if value == nil then break end
		value = value[key]
	end
	return value
end

---Answers those who wait on a path that has just been given a value, or has just become a branch.
---@param path any[]
---@param length integer
---@param value any
local function notify(path, length, value)
	local watch = watches
	for i = 1, length do
		local parent = watch
		watch = parent.below[path[i]]
		if not watch then return end
		for _, respond in ipairs(watch.waiting) do
			if i == length then respond(true, value) else respond(false, "the path became a branch") end
		end
		watch.waiting = {}
		if not next(watch.below) then parent.below[path[i]] = nil end
	end
end

---@type table<string, function>
local commands = {}

---@param ... any
function commands.QUERY(...) skynet.retpack((lookup(...))) end

---@param ... any
function commands.UPDATE(...)
	local path, branch = table.pack(...), tree
	local length, value = path.n - 1, path[path.n]
	for i = 1, length - 1 do
		if branch[path[i]] == nil then branch[path[i]] = {} end
		branch = branch[path[i]]
	end
	local previous = branch[path[length]]
	branch[path[length]] = value
	if previous == nil and value ~= nil then notify(path, length, value) end
	skynet.retpack(previous)
end

---@param ... any
function commands.WAIT(...)
	local value = lookup(...)
	if value ~= nil then return skynet.retpack(value) end
	local watch = watches
	for _, key in ipairs { ... } do
		watch.below[key] = watch.below[key] or new_watch()
		watch = watch.below[key]
	end
	table.insert(watch.waiting, skynet.response())
end

skynet.start(function()
	skynet.dispatch("lua", function(_, _, name, ...) commands[name](...) end)
end)
