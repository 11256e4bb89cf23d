-- What luanet adds to skynet's API. types/luanet.lua describes the functions that are Go.
local core = require "luanet.core"
local skynet = require "skynet"

---@class luanet
local luanet = require "luanet.base"

---The log, as in luanet.log.info("joined", player).
---@type luanet.log
luanet.log = require "luanet.log"

---@class luanet.Timer
---@field package pending thread? the task that will run next
local Timer = {}
Timer.__index = Timer

---Stops the timer. A run that has begun goes on.
---@return boolean # false if the timer had fired or been cancelled
function Timer:cancel()
	local pending = self.pending
	self.pending = nil
	return pending ~= nil and skynet.killthread(pending) ~= nil
end

---@param ticks any
---@param least integer
---@param callback any
local function check_timer(ticks, least, callback)
	if math.type(ticks) ~= "integer" or ticks < least then
		error(("the delay must be a whole number of ticks, at least %d; got %s"):format(least, ticks), 3)
	elseif type(callback) ~= "function" then
		error("the callback must be a function; got " .. type(callback), 3)
	end
end

---Runs callback once, as a new task. Raises unless ticks is a whole number.
---@param ticks integer hundredths of a second
---@param callback fun()
---@return luanet.Timer
function luanet.after(ticks, callback)
	check_timer(ticks, math.mininteger, callback)
	local timer = setmetatable({}, Timer)
	timer.pending = skynet.timeout(ticks, function()
		timer.pending = nil
		callback()
	end)
	return timer
end

---Runs callback at a steady rate, each time as a new task, even after one has raised. Beats are skipped while the last run has not
---returned, and after the service has fallen behind. Raises unless ticks is a whole number above 0.
---@param ticks integer hundredths of a second
---@param callback fun()
---@return luanet.Timer
function luanet.every(ticks, callback)
	check_timer(ticks, 1, callback)
	local timer, due = setmetatable({}, Timer), skynet.now() + ticks
	---@type thread?
	local last
	local function beat()
		local now = skynet.now()
		due = due + ticks * ((now - due) // ticks + 1)
		timer.pending = skynet.timeout(due - now, beat)
		if last and coroutine.status(last) ~= "dead" then return end
		last = coroutine.running()
		callback()
	end
	timer.pending = skynet.timeout(ticks, beat)
	return timer
end

---Runs callback at calendar times, each time as a new task, even after one has raised. A time is skipped while the
---last run has not returned. Raises if the spec is wrong.
---@param spec string minute, hour, day, month, weekday and zone, as in "0 5 * * mon Asia/Shanghai"; the machine's zone by default
---@param callback fun(due: integer) gets the time that it runs for, in seconds since 1970
---@return luanet.CronJob
function luanet.cron(spec, callback) return require("luanet.cron")(spec, callback) end

---Runs callback(address) as a new task once that service is gone, or at once if it is.
---@param address skynet.Address
---@param callback fun(address: skynet.Address)
function luanet.on_exit(address, callback)
	local handle = core.resolve(address)
	if handle and select(2, skynet.harbor(handle)) then
		-- LINK is never answered, so the call fails when the service or its node goes.
		if not core.request(function() callback(address) end, handle, "debug", "LINK") then skynet.fork(callback, address) end
	else
		core.watch(address, callback)
	end
end

---Launches a service under the local name .NAME, and starts it again, with a growing delay, when it is killed or fails to start.
---Yields until it has started once. Raises if the name is taken, or the supervisor gives up before that.
---@param name string
---@param ... string|number as for skynet.newservice
---@return string # its local name
function luanet.supervise(name, ...) return require("luanet.supervise")(name, ...) end

---Lists the nodes of the cluster.
---@return table<string, string> # "host:port" by name, for each node that is listed or in etcd, this one included
function luanet.nodes()
	require "skynet.cluster" -- reads the file of nodes
	return require("cluster.core").nodes()
end

---Returns this node's name in the cluster.
---@return string? # the setting cluster.name
function luanet.node_name() return require("cluster.core").name() end

---Runs callback as a new task for each node there is, and then for each that joins or leaves. One that restarts does both.
---@param callback fun(event: "join"|"leave", name: string, address: string)
---@return { cancel: fun(): boolean }
function luanet.on_node(callback)
	if type(callback) ~= "function" then error("the callback must be a function; got " .. type(callback), 2) end
	require "skynet.cluster"
	local cluster = require "cluster.core"
	local id = cluster.watch(callback)
	return { cancel = function() return cluster.unwatch(id) end }
end

---@class luanet.ReloadOptions
---@field dry_run? boolean only reports what would change
---@field strict? boolean refuses edits that need a restart
---@field modules? boolean adds the modules that the service has loaded

---Gives every service that has loaded a file the edits to it, and keeps their state. Yields. The log says what changed and what
---did not. Raises for an empty name or an unknown option.
---@param name? string as given to newservice or require, or to a module of shared data; nil takes every changed file, all or none
---@param options? luanet.ReloadOptions
---@return integer? services how many run the files; nil if the reload was refused or a migration failed
---@return string? reason
function luanet.reload(name, options) return require("luanet.reload")(name, options) end

---As a top-level statement, runs migrate at most once in each service that was running when a reload
---brought the statement. The service takes no new request until it returns.
---@param id string|integer written in place; without one, an edit to migrate makes it another migration
---@param migrate fun()
---@overload fun(migrate: fun())
function luanet.on_reload(id, migrate)
	if type(id) == "function" then return end
	if type(id) ~= "string" and math.type(id) ~= "integer" then
		error("on_reload takes a function, or an id and a function; got " .. type(id), 2)
	end
	if type(migrate) ~= "function" then error("on_reload takes a function; got " .. type(migrate), 2) end
end

---@param caller string
---@return table
local function test_runner(caller)
	return package.loaded["luanet.test"] or error(("luanet.%s works only in a test file, under luanet test"):format(caller), 3)
end

---In a test, puts a stand-in in the place of a service. Its commands are the handlers, which run in the test's own service. A mock
---that a test makes ends with that test. Raises outside luanet test.
---@param name string as given to newservice or uniqueservice; a ".name"; or "node@name" for one that another node has registered
---@param handlers table<string, function>
---@overload fun(node: string, address: string|integer, handlers: table<string, function>) the first two as for cluster.call
function luanet.mock(name, handlers, ...)
	local runner = test_runner "mock"
	---@type any, any
	local node, address = nil, name
	if ... ~= nil then
		node, address, handlers = name, handlers, ...
	elseif type(name) == "string" and name:find "^[^.@][^@]*@." then
		node, address = name:match "^([^@]+)(@.+)$"
	end
	local is_address = type(address) == "string" and address ~= "" or math.type(address) == "integer" and address > 0
	if type(name) ~= "string" or not is_address or type(handlers) ~= "table" then
		error("luanet.mock takes a name and a table of functions, or a node, an address and such a table", 2)
	end
	runner.mock(node, address, handlers)
end

---In a test, sets the date for every service, until that test ends. Timers keep the time that they have left. Raises outside
---luanet test, and for a date before 1970 or after 9999.
---@param seconds number since 1970, as os.time gives them
function luanet.set_time(seconds)
	local runner, year_10000 = test_runner "set_time", 253402300800
	if type(seconds) ~= "number" or seconds ~= seconds or seconds < 0 or seconds >= year_10000 then
		error(("luanet.set_time takes the seconds from 1970 to a date before the year 10000; got %s"):format(seconds), 2)
	end
	runner.set_time(seconds)
end

return luanet
