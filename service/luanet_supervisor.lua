-- Keeps one service running for luanet.supervise. Its arguments are that service's name and arguments.
local core = require "luanet.core"
local luanet = require "luanet"
local skynet = require "skynet"

local command = { ... }
local name = command[1]

-- The delay doubles with each failure in a row. A service that has run for STEADY ticks begins a new row.
local FIRST_DELAY, MOST_RESTARTS, STEADY = 10, 7, 6000

local failures = 0
---@type integer?
local started_at
---@type skynet.Response? until the first start
local respond

local report

local function launch()
	if luanet.stopping() then return report "exited" end
	core.launch_ward(report, table.unpack(command))
end

---@param problem? string
local function answer(problem)
	if respond then respond(true, problem) end
	respond = nil
end

---@param event "started"|"exited"|"failed"
---@param cause? string|integer
function report(event, cause)
	if event == "started" then
		started_at = skynet.now()
		return answer()
	elseif event == "exited" or luanet.stopping() then
		answer(event == "failed" and tostring(cause) or "it ended before it had started")
		return skynet.exit()
	end
	failures = (started_at and skynet.now() - started_at >= STEADY) and 1 or failures + 1
	started_at = nil
	if failures > MOST_RESTARTS then
		local problem = ("gave up after %d failures in a row; the last: %s"):format(failures, cause)
		luanet.log.error(("the supervisor of %s %s"):format(name, problem))
		answer(problem)
		return skynet.exit()
	end
	local delay = FIRST_DELAY << (failures - 1)
	luanet.log.warn(("%s starts again in %.1f s: %s"):format(name, delay / 100, cause))
	skynet.timeout(delay, launch)
end

skynet.start(function()
	skynet.dispatch("lua", function()
		if skynet.localname("." .. name) or not core.bind(".supervisor:" .. name, skynet.self()) then
			skynet.retpack(("the name .%s is taken"):format(name))
			return skynet.exit()
		end
		respond = skynet.response()
		launch()
	end)
end)
