-- Entities on one node: starts, calls beside plain calls to the same code, and durable saves.
local skynet = require "skynet"
local entity = require "luanet.entity"
local measure = require "measure"

local ENTITIES = 1000

local function seconds(work)
	local begin = skynet.hpc()
	work()
	return (skynet.hpc() - begin) / 1e9
end

-- The two take turns in short rounds, so that a machine whose speed drifts treats them alike.
local function compare_calls(name, plain)
	local rounds, calls, count, plain_time, entity_time = 40, 10000, #plain, 0, 0
	for _ = 1, rounds do
		plain_time = plain_time + seconds(function()
			for i = 1, calls do assert(skynet.call(plain[i % count + 1], "lua", "echo", i) == i) end
		end)
		entity_time = entity_time + seconds(function()
			for i = 1, calls do assert(entity.call("account", i % count + 1, "echo", i) == i) end
		end)
	end
	measure.report(name .. "_per_s", rounds * calls / entity_time)
	measure.report(name .. "_pct_of_plain", 100 * plain_time / entity_time)
end

local function call_each(command)
	for id = 1, ENTITIES do entity.call("account", id, command) end
end

measure.main(function()
	measure.report("entity_first_use_ms", 1e3 * seconds(function() entity.call("account", 0, "echo") end))
	measure.report("entity_start_new_us", 1e6 * seconds(function() call_each "echo" end) / ENTITIES)

	local plain = { skynet.newservice("account", "plain") }
	compare_calls("entity_call_one", plain)
	for i = 2, ENTITIES do plain[i] = skynet.newservice("account", "plain") end
	compare_calls("entity_call_many", plain)

	measure.report("entity_save_alone_us", 1e6 * seconds(function() call_each "earn" end) / ENTITIES)
	local saves = 50
	measure.rate("entity_save_per_s", ENTITIES * saves, function()
		measure.together(ENTITIES, function(id)
			for gold = 2, saves + 1 do assert(entity.call("account", id, "earn") == gold) end
		end)
	end)
end)
