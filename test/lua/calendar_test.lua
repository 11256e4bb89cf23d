local skynet = require "skynet"
local luanet = require "luanet"

local HOUR, DAY = 3600, 86400
local NEW_YEAR = 1893456000 -- 2030-01-01 00:00 UTC

local function sleep(seconds) skynet.sleep(seconds * 100) end

local function record(spec)
	local runs = {}
	return runs, luanet.cron(spec, function() runs[#runs + 1] = os.date("!%m-%d %H:%M:%S") end)
end

describe("set_time", function()
	it("moves every reading of the date, and no timer", function()
		skynet.sleep(37)
		local fired
		luanet.after(500, function() fired = os.time() end)
		luanet.set_time(NEW_YEAR)
		assert.are.same({ NEW_YEAR, NEW_YEAR, NEW_YEAR }, { os.time(), skynet.time(), skynet.starttime() + skynet.now() / 100 })
		sleep(10)
		assert.are.equal(NEW_YEAR + 4, fired)
		luanet.set_time(1000.25)
		assert.are.equal(1000.25, skynet.time())
	end)

	it("ends with its test", function() assert.is_true(os.time() > 1e9) end)

	it("refuses what is no date", function()
		for _, bad in ipairs { "today", -1, 0 / 0, NEW_YEAR * 1000 } do
			assert.has_error(function() luanet.set_time(bad) end, "takes the seconds")
		end
	end)
end)

describe("cron", function()
	before_each(function() luanet.set_time(NEW_YEAR) end)

	it("keeps the local time across daylight saving", function()
		luanet.set_time(NEW_YEAR + 88 * DAY)
		local runs = record "0 5 * * * Europe/Berlin"
		sleep(3 * DAY)
		assert.are.same({ "03-30 04:00:00", "03-31 03:00:00", "04-01 03:00:00" }, runs)
	end)

	it("runs once for what the clock has jumped over", function()
		local runs, job = record "0 5 * * * UTC"
		luanet.set_time(NEW_YEAR + 3 * DAY)
		sleep(6 * HOUR)
		assert.are.same({ "01-04 00:00:00", "01-04 05:00:00" }, runs)
		assert.are.equal(NEW_YEAR + 4 * DAY + 5 * HOUR, job:next())
	end)

	it("repeats no time of day when the clock goes back, and keeps a rhythm", function()
		local daily = record "0 5 * * * UTC"
		sleep(5 * HOUR + 1)
		local hourly = record "@hourly UTC"
		luanet.set_time(NEW_YEAR + 3 * HOUR + 1)
		sleep(2 * HOUR)
		assert.are.same({ "01-01 05:00:00" }, daily)
		assert.are.same({ "01-01 04:00:00", "01-01 05:00:00" }, hourly)
		luanet.set_time(NEW_YEAR - 31 * DAY)
		sleep(DAY)
		assert.are.same({ "01-01 05:00:00", "12-01 05:00:00" }, daily)
	end)

	it("skips a time while the last run goes on, and can be cancelled", function()
		local dues = {}
		local job = luanet.cron("* * * * *", function(due)
			dues[#dues + 1] = due - NEW_YEAR
			sleep(90)
		end)
		sleep(200)
		assert.is_true(job:cancel())
		assert.is_false(job:cancel())
		sleep(HOUR)
		assert.are.same({ 60, 180 }, dues)
		assert.is_nil(job:next())
	end)

	local left_over
	it("leaves a job behind", function() left_over = record "* * * * *" end)
	it("which does not run in the next test", function()
		sleep(HOUR)
		assert.are.same({}, left_over)
	end)

	it("blames the caller for a bad spec", function()
		assert.error_matches(function() luanet.cron("0 25 * * *", print) end, "calendar_test.lua:%d+: bad cron spec '0 25.*the hour must be")
	end)
end)
