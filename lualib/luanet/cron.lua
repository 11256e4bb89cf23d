-- luanet.cron. Timers count time that passes, and the date may be set meanwhile, so each wake-up reads the clock anew.
local core = require "luanet.cron.core"
local skynet = require "skynet"

-- Nothing tells of a change of the system's clock, so a job looks this often.
local LOOK_TICKS = 1000
-- A clock that goes back by more seconds than these was wrong, and what has run by it runs again.
local SETBACK_FOR_HOURS, SETBACK_FOR_RHYTHM = 86400, 60

---@class luanet.CronJob
---@field package schedule lightuserdata
---@field package callback fun(due: integer)
---@field package setback integer
---@field package due integer
---@field package seen integer the clock at the last look
---@field package ran integer? the clock at the last run
---@field package pending thread? the task that will look next
---@field package running thread?
local Job = {}
Job.__index = Job

---@type table<luanet.CronJob, true>
local jobs = {}
local is_told = false

---Stops the job. A run that has begun goes on.
---@return boolean # false if it had been cancelled
function Job:cancel()
	local pending = self.pending
	self.pending, jobs[self] = nil, nil
	return pending ~= nil and skynet.killthread(pending) ~= nil
end

---Says when the job runs next.
---@return integer? # in seconds since 1970; nil once it is cancelled
function Job:next() return self.pending and self.due end

---@package
function Job:look()
	local ticks, due = core.clock(), self.due
	local now = ticks // 100
	if now >= due then self.ran = now end
	if now >= due or now < self.seen then
		local ahead = (self.ran or now) - now
		self.due = core.next(self.schedule, ahead > 0 and ahead <= self.setback and now + ahead or now)
	end
	self.seen, jobs[self] = now, true
	self:wait(self.due * 100 - ticks)
	if now < due or self.running and coroutine.status(self.running) ~= "dead" then return end
	self.running = coroutine.running()
	self.callback(due)
end

---@package
---@param ticks integer
function Job:wait(ticks)
	self.pending = skynet.timeout(is_told and ticks or math.min(ticks, LOOK_TICKS), function() self:look() end)
end

---@package
function Job:begin()
	local ticks = core.clock()
	self.seen, self.ran, jobs[self] = ticks // 100, nil, true
	self.due = core.next(self.schedule, self.seen)
	self:wait(self.due * 100 - ticks)
end

is_told = core.follow(function(afresh)
	local all = {}
	for job in pairs(jobs) do all[#all + 1] = job end
	for _, job in ipairs(all) do
		-- The end of a test kills the tasks of its jobs, and those stay ended.
		if job:cancel() then
			if afresh then job:begin() else job:wait(0) end
		end
	end
end)

---@param spec string
---@param callback fun(due: integer)
---@return luanet.CronJob
return function(spec, callback)
	if type(spec) ~= "string" then error("the spec must be a string; got " .. type(spec), 2) end
	if type(callback) ~= "function" then error("the callback must be a function; got " .. type(callback), 2) end
	local schedule, detail = core.parse(spec)
	if not schedule then error(("bad cron spec '%s': %s"):format(spec, detail), 2) end
	local job = setmetatable({ schedule = schedule, callback = callback, setback = detail and SETBACK_FOR_HOURS or SETBACK_FOR_RHYTHM }, Job)
	job:begin()
	return job
end
