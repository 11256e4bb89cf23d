-- Reloads 10,000 running services of one file, then ten of them 2,000 times, then one that has many tables.
local skynet = require "skynet.manager"
local luanet = require "luanet"
local measure = require "measure"

local NAME = "reloaded"
local source = assert(io.open "peer.lua"):read "a"

local function save(version)
	local addition = ("\nlocal VERSION = { %d }\nfunction CMD.version() return VERSION[1] + %d end"):format(version, version)
	local edited = source:gsub("local CMD = {}", "%0" .. addition)
	assert(io.open(NAME .. ".lua", "w")):write(edited):close()
end

local function live_kilobytes()
	skynet.sleep(10)
	local least = math.huge
	-- Garbage forces collections, and the lowest reading is what lives.
	for _ = 1, 3000 do
		local _ = ("x"):rep(1 << 20)
		least = math.min(least, require("skynet.memory").total())
	end
	return least / 1024
end

local LARGE = [[
local skynet = require "skynet"
local rows, last, longest = {}, nil, 0
for i = 1, tonumber(...) do rows[i] = { id = i, gold = 0 } end
local function version() return %d end
skynet.start(function()
	skynet.dispatch("lua", function(_, _, begins)
		local now = skynet.hpc()
		longest, last = begins and 0 or math.max(longest, now - last), now
		skynet.retpack(longest, version(), #rows)
	end)
end)]]

-- The longest gap between two of the calls that a service answers without a pause, while it is reloaded.
local function measure_hold(tables)
	assert(io.open(NAME .. ".lua", "w")):write(LARGE:format(1)):close()
	assert(luanet.reload(NAME))
	local service, reloading, began, took = skynet.newservice(NAME, tables), true, nil, nil
	assert(io.open(NAME .. ".lua", "w")):write(LARGE:format(2)):close()
	skynet.call(service, "lua", true)
	skynet.fork(function()
		began = skynet.hpc()
		assert(luanet.reload(NAME) == 1)
		took, reloading = skynet.hpc() - began, false
	end)
	while reloading do skynet.call(service, "lua") end
	local longest, version = skynet.call(service, "lua")
	assert(version == 2)
	measure.report(("reload_%d_tables_longest_hold_ms"):format(tables), longest / 1e6)
	measure.report(("reload_%d_tables_ms"):format(tables), took / 1e6)
	skynet.kill(service)
end

measure.main(function()
	local _ <close> = setmetatable({}, { __close = function() os.remove(NAME .. ".lua") end })
	local services = {}
	save(0)
	for i = 1, 10000 do services[i] = skynet.newservice(NAME) end
	save(1)
	local began = skynet.hpc()
	assert(luanet.reload(NAME) == #services)
	measure.report("reload_10000_ms", (skynet.hpc() - began) / 1e6)
	for i, service in ipairs(services) do
		assert(skynet.call(service, "lua", "version") == 2)
		if i > 10 then skynet.kill(service) end
	end
	for version = 2, 2010 do
		save(version)
		assert(luanet.reload(NAME) == 10)
		if version % 1000 == 10 then measure.report(("live_kb_after_%04d_reloads"):format(version), live_kilobytes()) end
	end
	for i = 1, 10 do skynet.kill(services[i]) end
	skynet.sleep(10)
	measure_hold(100000)
	measure_hold(1000000)
end)
