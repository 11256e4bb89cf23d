-- In luanet any coroutine may call and sleep. This module adds skynet's statuses and refusals.
local core = require "luanet.core"

---@class skynet.coroutine
local skynetco = {
	---Is coroutine.yield.
	---@type fun(...: any): ...
	yield = coroutine.yield,
	---Is coroutine.running.
	---@type fun(): thread, boolean
	running = coroutine.running,
	---Is coroutine.isyieldable.
	---@type fun(co?: thread): boolean
	isyieldable = coroutine.isyieldable,
	---Is coroutine.close.
	---@type fun(co: thread): boolean, any
	close = coroutine.close,
}

---@type table<thread, true>
local ours = setmetatable({}, { __mode = "k" })

---Makes a coroutine for this module's resume.
---@param body function
---@return thread
function skynetco.create(body)
	local co = coroutine.create(body)
	ours[co] = true
	return co
end

---Says what a coroutine is doing.
---@param co thread
---@return string # as coroutine.status, or "blocked" while it waits for skynet
function skynetco.status(co)
	local status = coroutine.status(co)
	return status == "suspended" and ours[co] and core.root(co) and "blocked" or status
end

---As coroutine.resume. Returns false for one that is blocked, or that this module did not make.
---@param co thread
---@param ... any
---@return boolean ok
---@return any ...
function skynetco.resume(co, ...)
	local status = skynetco.status(co)
	if status == "blocked" then return false, "cannot resume a skynet coroutine suspend by skynet framework" end
	if status ~= "dead" and not ours[co] then return false, "cannot resume none skynet coroutine" end
	return coroutine.resume(co, ...)
end

---@param ok boolean
---@param ... any
---@return any ...
local function raise_unless(ok, ...)
	if not ok then error((...), 0) end
	return ...
end

---As coroutine.wrap, on this module's create and resume.
---@param body function
---@return function
function skynetco.wrap(body)
	local co = skynetco.create(body)
	return function(...) return raise_unless(skynetco.resume(co, ...)) end
end

---Finds the task that a coroutine runs in.
---@param co? thread defaults to the running one
---@return thread? task in which it runs
---@return boolean is_task whether it is that task itself
function skynetco.thread(co)
	co = co or coroutine.running()
	if ours[co] then return core.root(co), false end
	return co, true
end

return skynetco
