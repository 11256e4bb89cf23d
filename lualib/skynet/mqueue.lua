-- A protocol whose messages are handled one at a time. skynet.queue has replaced it.
local skynet = require "skynet"
local in_turn = require "skynet.queue"()

---@class skynet.mqueue
local mqueue = {}
local handler
local waiting = 0

---@param ... any
---@return boolean ok
---@return any ...
local function handle(...)
	if not handler then skynet.wait(mqueue) end
	waiting = waiting - 1
	return pcall(handler, ...)
end

skynet.register_protocol {
	name = "queue",
	id = skynet.PTYPE_QUEUE,
	pack = skynet.pack,
	unpack = skynet.unpack,
	dispatch = function(session, _, ...)
		waiting = waiting + 1
		if session == 0 then assert(in_turn(handle, ...)) else skynet.retpack(in_turn(handle, ...)) end
	end,
}

---Sets this service's handler. Raises if it has one.
---@param handle_message fun(...: any): ... its results answer a call
function mqueue.register(handle_message)
	if handler then error("mqueue has a handler already", 2) end
	handler = handle_message
	skynet.wakeup(mqueue)
end

---Sends a request to a service's handler. Yields, and raises what the handler raised.
---@param address skynet.Address
---@param ... any
---@return any ...
function mqueue.call(address, ...) return select(2, assert(skynet.call(address, "queue", ...))) end

---Sends a message that has no reply.
---@param address skynet.Address
---@param ... any
---@return integer?
function mqueue.send(address, ...) return skynet.send(address, "queue", ...) end

---Measures the queue.
---@return integer # messages that wait for their turn
function mqueue.size() return waiting end

return mqueue
