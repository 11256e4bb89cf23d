-- The frame of a service that accepts clients and cuts their input into packets with a 2-byte length.
local core = require "luanet.core"
local driver = require "skynet.socketdriver"
local gate = require "gate.core"
local netpack = require "skynet.netpack"
local skynet = require "skynet"

local DEFAULT_MAXCLIENT <const> = 1024
-- After this many packets of a client that was held, the others get a turn.
local HELD_BATCH <const> = 256

---@class snax.GateConfig
---@field address? string every IPv4 address by default
---@field port integer
---@field maxclient? integer
---@field nodelay? boolean
---@field watchdog? skynet.Address for the gate service
---@field servername? string for snax.msgserver

---@class snax.GateHandler
---@field connect fun(fd: integer, address: string) nothing is read before gateserver.openclient
---@field message fun(fd: integer, msg: skynet.Message, sz: integer)
---@field open? fun(source: integer, config: snax.GateConfig): ... gets the address and port that were bound
---@field disconnect? fun(fd: integer) the client's input has ended; it stays writable until gateserver.closeclient
---@field error? fun(fd: integer, reason: string)
---@field warning? fun(fd: integer, kilobytes: integer)
---@field command? fun(name: string, source: integer, ...: any): ... answers the requests other than open and close
---@field embed? boolean the caller runs skynet.start itself

---@class snax.gateserver
local gateserver = {}

-- Each admitted client until its close event: true, or false once closeclient was called.
---@type table<integer, boolean?>
local clients = {}
-- The clients whose input has ended, and that nobody has closed yet.
---@type table<integer, true?>
local half_open = {}
-- The clients that are not read for now: whom each waits for, and whether its input has ended meanwhile.
---@type table<integer, { receiver: skynet.Address?, ended: boolean? }?>
local held = {}
---@type userdata?, fun(fd: integer)
local packets, release

---Begins to read a client's packets.
---@param fd integer
function gateserver.openclient(fd)
	if clients[fd] and not held[fd] then driver.start(fd) end
end

---For handler.message: stops reading the client until receiver has handled what is in its mailbox, and then gives this packet again.
---@param fd integer
---@param msg skynet.Message
---@param sz integer
---@param receiver skynet.Address
function gateserver.hold(fd, msg, sz, receiver)
	gate.hold(packets, fd, msg, sz)
	if not held[fd] then
		held[fd] = {}
		skynet.fork(release, fd)
	end
	held[fd].receiver = receiver
end

---Closes a client, once what is queued for it has gone out.
---@param fd integer
function gateserver.closeclient(fd)
	if not clients[fd] and not half_open[fd] then return end
	if clients[fd] then clients[fd] = false end
	half_open[fd] = nil
	driver.close(fd)
end

---Starts the service, whose "open" command takes a snax.GateConfig and listens until "close". Raises if the handler lacks message
---or connect.
---@param handler snax.GateHandler
function gateserver.start(handler)
	if not handler.message or not handler.connect then error("a gate's handler needs message and connect functions", 2) end
	---@type snax.GateConfig, integer?
	local config, listener
	local count, maxclient = 0, DEFAULT_MAXCLIENT
	local binding, was_full = false, false
	local events, commands = {}, {}

	function commands.open(source, wanted)
		if listener then error("the gate is already open") end
		config, maxclient = wanted, tonumber(wanted.maxclient) or DEFAULT_MAXCLIENT
		listener, binding = driver.listen(config.address or "0.0.0.0", config.port), true
		skynet.wait(config)
		skynet.error("Listen on", config.address, config.port)
		driver.start(listener)
		if handler.open then return handler.open(source, config) end
	end

	function commands.close()
		driver.close(listener or error("the gate is not open"))
		listener = nil
	end

	function events.init(id, address, port)
		if not binding or id ~= listener then return end
		binding, config.address, config.port = false, address, port
		skynet.wakeup(config)
	end

	function events.open(fd, address)
		if count >= maxclient then
			if not was_full then skynet.error(("the gate refuses new clients: it has its maxclient of %d"):format(maxclient)) end
			was_full = true
			return driver.shutdown(fd)
		end
		if count < maxclient * 0.9 then was_full = false end
		count, clients[fd] = count + 1, true
		if config.nodelay then driver.nodelay(fd) end
		handler.connect(fd, address)
	end

	function events.data(fd, msg, sz)
		if clients[fd] then return handler.message(fd, msg, sz) end
		skynet.error(("Drop message from fd (%d) : %d bytes after its close"):format(fd, sz))
	end

	function events.more()
		local fd, msg, sz = netpack.pop(packets)
		-- Should a handler wait or raise, another task carries on with the queue.
		if fd then skynet.fork(events.more) end
		while fd do
			events.data(fd, msg, sz)
			fd, msg, sz = netpack.pop(packets)
		end
	end

	function release(fd)
		local hold, given = assert(held[fd]), 0
		while clients[fd] do
			if hold.receiver then
				core.await_mailbox(hold.receiver)
				hold.receiver = nil
			else
				local msg, sz = gate.next_held(packets, fd)
				if not msg then break end
				local ok, cause = xpcall(handler.message, debug.traceback, fd, msg, sz)
				if not ok then skynet.fork(error, cause, 0) end
				given = given + 1
				if given % HELD_BATCH == 0 then skynet.yield() end
			end
		end
		held[fd] = nil
		if hold.ended or not clients[fd] then gate.drop_held(packets, fd) end
		if hold.ended then events.close(fd) end
	end

	function events.close(fd)
		-- The packets that came before the end go first.
		if held[fd] and clients[fd] then
			held[fd].ended = true
			return
		end
		if clients[fd] == nil then return end
		count, half_open[fd], clients[fd] = count - 1, clients[fd] or nil, nil
		if handler.disconnect then handler.disconnect(fd) end
	end

	function events.error(fd, reason)
		if fd == listener then return skynet.error("gateserver accept error:", reason) end
		driver.shutdown(fd)
		if clients[fd] then clients[fd] = false end
		half_open[fd] = nil
		if handler.error then handler.error(fd, reason) end
	end

	function events.warning(fd, kilobytes)
		if handler.warning then handler.warning(fd, kilobytes) end
	end

	skynet.register_protocol {
		name = "socket",
		id = skynet.PTYPE_SOCKET,
		unpack = function(msg, sz) return netpack.filter(packets, msg, sz) end,
		dispatch = function(_, _, queue, event, ...)
			packets = queue
			if event then return events[event](...) end
		end,
	}

	local function serve()
		skynet.dispatch("lua", function(_, source, name, ...)
			if commands[name] then return skynet.retpack(commands[name](source, ...)) end
			if not handler.command then error(("the gate has no command '%s'"):format(name)) end
			skynet.retpack(handler.command(name, source, ...))
		end)
	end
	if handler.embed then serve() else skynet.start(serve) end
end

return gateserver
