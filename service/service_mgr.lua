-- Keeps the services of skynet.uniqueservice. A key that begins with @ is a global one.
-- Among harbors, etcd elects one node's manager for each global key, and the others ask that one.
local cluster = require "cluster.core"
local core = require "luanet.core"
local skynet = require "skynet.manager"
local waiters = require "luanet.waiters"

---@class UniqueService
---@field launching boolean?
---@field waiting table<luanet.Waiter, true> oldest first
---@field handle integer? set, or else failure, once the launch has ended
---@field failure string?

---@type table<string, UniqueService>
local unique = {}

---@type table<string, function>
local commands = {}

---@param name string
---@param snax_name? string
---@return string
local function key_of(name, snax_name) return name .. (name == "snaxd" and "." .. snax_name or "") end

---Replies once the service has started or failed to.
---@param scope ""|"@"
---@param ... any the name and the arguments
---@return UniqueService
local function await(scope, ...)
	local key = scope .. key_of(...)
	local entry = unique[key] or { waiting = {} }
	unique[key] = entry
	local _, source = skynet.context()
	if entry.handle or entry.failure then
		if entry.handle then core.use(source, entry.handle) end
		skynet.retpack(entry.handle, entry.failure)
	else
		local waiter = waiters.add(function(gone)
			entry.waiting[gone] = nil
			if not entry.launching and not next(entry.waiting) then unique[key] = nil end
		end)
		entry.waiting[waiter] = true
	end
	return entry
end

---@param name string
---@param ... any
---@return integer
local function start(name, ...)
	if name == "snaxd" then return require("skynet.snax").rawnewservice(...) end
	return skynet.newservice(name, ...) or error(name .. " exited while it started", 0)
end

---@param scope ""|"@"
---@param ... any the name and the arguments
local function launch(scope, ...)
	local entry = await(scope, ...)
	if entry.launching then return end
	entry.launching = true
	local ok, result = pcall(start, ...)
	entry[ok and "handle" or "failure"] = result
	for asker in pairs(entry.waiting) do
		if entry.handle then core.use(asker.source, entry.handle) end
		waiters.answer(asker, true, entry.handle, entry.failure)
	end
	entry.waiting = {}
end

---@param ... any
function commands.LAUNCH(...) launch("", ...) end

---@param ... any
function commands.HOST_LAUNCH(...) launch("@", ...) end

---@param ... any
function commands.QUERY(...) await("", ...) end

---@param ... any
function commands.HOST_QUERY(...) await("@", ...) end

---Passes a request on to the elected manager. The answer is not kept, since that node may leave.
---@param command "HOST_LAUNCH"|"HOST_QUERY"
---@param ... any the name and the arguments
local function ask_host(command, ...)
	if not cluster.has_harbors() then return commands[command](...) end
	local election = ".unique." .. key_of(...)
	if command == "HOST_LAUNCH" then cluster.claim(election, skynet.self()) end
	local host = cluster.await_name(election)
	if host == skynet.self() then return commands[command](...) end
	-- As a fork, the wait does not hold up an orderly stop.
	local respond = skynet.response()
	skynet.fork(function(...)
		local answered, handle, failure = pcall(skynet.call, host, "lua", command, ...)
		if answered then respond(true, handle, failure) else respond(true, nil, handle) end
	end, ...)
end

---@param ... any
function commands.GLAUNCH(...) ask_host("HOST_LAUNCH", ...) end

---@param ... any
function commands.GQUERY(...) ask_host("HOST_QUERY", ...) end

-- After a test, so that the next one can launch what this one did.
function commands.FORGET_ENDED()
	for key, entry in pairs(unique) do
		if entry.failure or entry.handle and not skynet.send(entry.handle, "debug", "PING") then unique[key] = nil end
	end
	skynet.ret()
end

function commands.LIST()
	local list = {}
	for key, entry in pairs(unique) do
		local waiting = 0
		for _ in pairs(entry.waiting) do waiting = waiting + 1 end
		list[key] = entry.handle and skynet.address(entry.handle) or entry.failure and "Error: " .. entry.failure
			or ("%s, %d waiting"):format(entry.launching and "Launching" or "Querying", waiting)
	end
	skynet.retpack(list)
end

skynet.start(function()
	skynet.dispatch("lua", function(_, _, name, ...)
		if commands[name] then commands[name](...) else skynet.retpack(nil, "Invalid command " .. tostring(name)) end
	end)
	skynet.register ".service"
end)
