-- A million entities stored and 100,000 running, after the same at a tenth of that.
local skynet = require "skynet"
local crypt = require "skynet.crypt"
local entity = require "luanet.entity"
local luanet = require "luanet"
local measure = require "measure"

local CALLERS = 1000
local store = skynet.getenv "store"

local function fill(first, last)
	local record = crypt.base64encode("\1" .. skynet.packstring { gold = 1, notes = ("x"):rep(280) })
	local import = assert(io.popen(("'%s' entity import --store '%s' >/dev/null"):format(arg[-1], store), "w"))
	import:write '{"luanet_entities":1}\n'
	for id = first, last do import:write(('{"kind":"account","id":"%d","version":1,"record":"%s"}\n'):format(id, record)) end
	import:write(('{"count":%d}\n'):format(last - first + 1))
	assert(import:close())
end

-- Calls every tenth id from first to last, in an order that jumps about the file.
local function call_all(name, first, last, command)
	local count = (last - first + 1) // 10
	measure.rate(name, count, function()
		measure.together(CALLERS, function(caller)
			for i = caller, count, CALLERS do
				local answer = entity.call("account", first + i * 7919 % count * 10, command, 2)
				assert(answer == 2)
			end
		end)
	end)
end

local function grow(size, first, last)
	measure.rate(size .. "_import_per_s", last - first + 1, function() fill(first, last) end)
	call_all(size .. "_start_per_s", first, last, "echo")
	call_all(size .. "_call_per_s", 1, last, "echo")
	call_all(size .. "_save_per_s", first, last, "earn")
	measure.report(size .. "_resident_mb", measure.resident_bytes() / 2 ^ 20)
	measure.report(size .. "_file_mb", assert(io.open(store)):seek "end" / 2 ^ 20)
end

skynet.start(function()
	grow("entities_10k", 1, 100000)
	grow("entities_100k", 100001, 1000000)
	skynet.sleep(1000) -- for a collection that the saves have begun
	local begin = os.clock()
	skynet.sleep(500)
	measure.report("entities_100k_idle_pct_of_core", 100 * (os.clock() - begin) / 5)
	begin = skynet.hpc()
	require("luanet.core").on_farewell(function() measure.report("entities_100k_stop_s", (skynet.hpc() - begin) / 1e9) end)
	luanet.stop()
end)
