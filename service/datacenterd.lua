-- The tree behind skynet.datacenter.
local skynet = require "skynet"
local waiters = require "luanet.waiters"

local tree = {}

---@class Watch
---@field waiting table<luanet.Waiter, true> for the value at this path, oldest first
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

---Drops the watches along a path that nobody waits on, or below.
---@param watch Watch
---@param path any[]
---@param depth integer
local function prune(watch, path, depth)
	local child = watch.below[path[depth]]
	if not child then return end
	prune(child, path, depth + 1)
	if not next(child.waiting) and not next(child.below) then watch.below[path[depth]] = nil end
end

---Answers those who wait on a path that has just been given a value, or has just become a branch.
---@param path any[]
---@param length integer
---@param value any
local function notify(path, length, value)
	local watch = watches
	for i = 1, length do
		watch = watch.below[path[i]]
		if not watch then break end
		for waiter in pairs(watch.waiting) do
			if i == length then waiters.answer(waiter, true, value) else waiters.answer(waiter, false, "the path became a branch") end
		end
		watch.waiting = {}
	end
	prune(watches, path, 1)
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
	local watch, path = watches, { ... }
	for _, key in ipairs(path) do
		watch.below[key] = watch.below[key] or new_watch()
		watch = watch.below[key]
	end
	local waiter = waiters.add(function(gone)
		watch.waiting[gone] = nil
		prune(watches, path, 1)
	end)
	watch.waiting[waiter] = true
end

-- Before and after a test, so that the next one does not see what it set.
---@param replacement table?
function commands.TREE(replacement)
	tree = replacement or tree
	skynet.retpack(not replacement and tree)
end

skynet.start(function()
	skynet.dispatch("lua", function(_, _, name, ...) commands[name](...) end)
end)
