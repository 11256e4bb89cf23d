---@class skynet
local skynet = require "skynet"

---@class skynet.Lock
---@field owner thread?
---@field depth integer how often the owner has entered
---@field waiting thread[] from first to last
---@field first integer
---@field last integer
local Lock = {}

-- Closing is the way out, so that a task that is killed or interrupted passes the lock on too.
---@param lock skynet.Lock
function Lock.__close(lock)
	lock.depth = lock.depth - 1
	if lock.depth > 0 then return end
	lock.owner = nil
	while not lock.owner and lock.first <= lock.last do
		local heir = lock.waiting[lock.first]
		lock.waiting[lock.first], lock.first = nil, lock.first + 1
		if skynet.wakeup(heir) then lock.owner, lock.depth = heir, 1 end
	end
	if lock.first > lock.last then lock.first, lock.last = 1, 0 end
end

---@type metatable
local Place = {
	-- A task that is killed after the lock was passed to it never runs to release it.
	__close = function(place)
		if not place.reached and place.lock.owner == place.thread then Lock.__close(place.lock) end
	end,
}

---@param lock skynet.Lock
---@param thread thread
local function await(lock, thread)
	local place <close> = setmetatable({ lock = lock, thread = thread, reached = false }, Place)
	lock.last = lock.last + 1
	lock.waiting[lock.last] = thread
	repeat skynet.wait(thread) until lock.owner == thread
	place.reached = true
end

---Returns a lock: a function that calls f(...) once no other task is inside it, and returns its results.
---Tasks enter in the order that they came. A task may enter again while it is inside.
---@return fun(f: function, ...: any): ...
function skynet.queue()
	local lock = setmetatable({ depth = 0, waiting = {}, first = 1, last = 0 }, Lock)
	return function(f, ...)
		local thread = coroutine.running()
		if lock.owner and lock.owner ~= thread then
			await(lock, thread)
		else
			lock.owner, lock.depth = thread, lock.depth + 1
		end
		local _ <close> = lock
		return f(...)
	end
end

return skynet.queue
