-- Accepts clients for a watchdog, and passes each one's packets to its agent, or else to the watchdog.
local core = require "luanet.core"
local gateserver = require "snax.gateserver"
local skynet = require "skynet"

local CLIENT, LUA, offer = skynet.PTYPE_CLIENT, skynet.PTYPE_LUA, core.offer

skynet.register_protocol { name = "client", id = CLIENT }

---@type skynet.Address
local watchdog
---@type table<integer, { agent?: skynet.Address, source?: integer }?>
local routes = {}

---@param ... any the event, the client's fd and any detail
local function report(...) skynet.send(watchdog, "lua", "socket", ...) end

---@param fd integer
---@param route { agent?: skynet.Address, source?: integer }
local function open_route(fd, route)
	if not routes[fd] then error(("client %s is not connected to this gate"):format(fd)) end
	routes[fd] = route
	gateserver.openclient(fd)
end

local commands = {
	forward = function(caller, fd, source, agent) open_route(fd, { agent = agent or caller, source = source or 0 }) end,
	accept = function(_, fd) open_route(fd, {}) end,
	kick = function(_, fd) gateserver.closeclient(fd) end,
}

gateserver.start {
	open = function(caller, config)
		watchdog = config.watchdog or caller
		return config.address, config.port
	end,
	command = function(name, ...)
		local command = commands[name] or error(("the gate has no command '%s'"):format(name))
		return command(...)
	end,
	connect = function(fd, address)
		routes[fd] = {}
		report("open", fd, address)
	end,
	message = function(fd, msg, sz)
		local route = routes[fd]
		if route and route.agent then
			if not offer(route.agent, route.source, CLIENT, fd, msg, sz) then gateserver.hold(fd, msg, sz, route.agent) end
		elseif not offer(watchdog, 0, LUA, 0, skynet.pack("socket", "data", fd, skynet.tostring(msg, sz))) then
			gateserver.hold(fd, msg, sz, watchdog)
		end
	end,
	disconnect = function(fd)
		routes[fd] = nil
		report("close", fd)
	end,
	error = function(fd, reason)
		routes[fd] = nil
		report("error", fd, reason)
	end,
	warning = function(fd, kilobytes) report("warning", fd, kilobytes) end,
}
