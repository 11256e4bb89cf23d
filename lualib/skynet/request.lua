-- skynet.request: several calls at once, with the replies as they come.
local core = require "luanet.core"
local skynet = require "skynet"

---@alias skynet.Call table { address, protocol, ... }, with n if the values hold a nil

---@class skynet.Request
---@field timeout boolean? true once select has run out of time
---@field package pending table<any, thread>? the tasks that will take the replies and the timeout
---@overload fun(call: skynet.Call): skynet.Request
local Request = {}
Request.__index = Request

---Adds a call, as calling the request does. Raises after select.
---@param call skynet.Call
---@return skynet.Request
function Request:add(call)
	if type(call) ~= "table" then error("a call must be a table; got " .. type(call), 2) end
	if self.pending then error("cannot add a call after select", 2) end
	self[#self + 1] = call
	return self
end

---Drops the replies that have not come.
function Request:close()
	for key, task in pairs(self.pending or {}) do
		self.pending[key] = nil
		skynet.killthread(task)
	end
end

Request.__call, Request.__close = Request.add, Request.close

---Sends the calls. The iterator yields, and gives each call with its results in a table, or with false if it failed, or with nil
---if there is no such service. Raises the second time.
---@param timeout? integer ticks after which the loop ends
---@return fun(): skynet.Call?, table|false|nil
---@return nil
---@return nil
---@return skynet.Request # closed when the loop ends
function Request:select(timeout)
	if self.pending then error("a request can be selected once only", 2) end
	local pending, arrived, taken = {}, {}, 0
	self.pending = pending
	for i, call in ipairs(self) do
		pending[i] = core.request(function(ok, ...)
			pending[i] = nil
			arrived[#arrived + 1] = { call = call, results = ok and table.pack(...) }
			skynet.wakeup(self)
		end, table.unpack(call, 1, call.n or #call))
		if not pending[i] then arrived[#arrived + 1] = { call = call } end
	end
	pending.timeout = timeout and skynet.timeout(timeout, function()
		pending.timeout, self.timeout = nil, true
		skynet.wakeup(self)
	end)
	return function()
		while taken == #arrived do
			if taken == #self or self.timeout then return nil end
			skynet.wait(self)
		end
		taken = taken + 1
		return arrived[taken].call, arrived[taken].results
	end, nil, nil, self
end

---@param first? skynet.Call
---@return skynet.Request
return function(first)
	local request = setmetatable({}, Request --[[@as metatable]])
	return first and request:add(first) or request
end
