-- Starts services, tells each caller of newservice how that went, and lists what runs.
local skynet = require "skynet.manager"

---@type table<integer, string> the command line of each service
local services = {}
---@type table<integer, { respond: skynet.Response, session: integer? }>
local starting = {}

---Each takes the sender's handle first, and replies by itself. Injected patches know it as _P.lua.command.
---@type table<string, function>
local command = {}

---@param handle integer
---@param ... any for the response
local function settle(handle, ...)
	local launch = starting[handle]
	starting[handle] = nil
	if launch then launch.respond(...) end
end

---@param _ integer
---@param ... string|number
---@return integer?
function command.LAUNCH(_, ...)
	local line = table.concat({ ... }, " ")
	local launch = { session = skynet.context(), respond = skynet.response() }
	local handle, reason = skynet.launch(line)
	if handle then
		services[handle], starting[handle] = line, launch
	else
		launch.respond(false, reason)
	end
	return handle
end

---@param ... any
function command.LOGLAUNCH(...)
	local handle = command.LAUNCH(...)
	if handle then require("luanet.core").record(handle, true) end
end

---@param source integer
function command.LAUNCHOK(source) settle(source, true, source) end

---Lists a service that the node has launched: an entity, or one that is supervised.
---@param source integer
---@param line string
function command.ADOPT(source, line) services[source] = line end

---@param source integer
---@param reason? string
function command.ERROR(source, reason)
	services[source] = nil
	settle(source, false, reason)
end

---@param _ integer
---@param handle integer
---@param killed boolean
function command.REMOVE(_, handle, killed)
	if killed then settle(handle, false, ("'%s' was killed while it started"):format(services[handle])) else settle(handle, true) end
	services[handle] = nil
end

---@param _ integer
---@param address skynet.Address
function command.KILL(_, address)
	local handle = require("luanet.core").resolve(address)
	skynet.kill(address)
	skynet.retpack { [skynet.address(handle or address)] = tostring(services[handle]) }
end

function command.LIST()
	local list = {}
	for handle, line in pairs(services) do list[skynet.address(handle)] = line end
	skynet.retpack(list)
end

---@param _ integer
---@param session integer of a call to LAUNCH
function command.QUERY(_, session)
	for handle, launch in pairs(starting) do
		if launch.session == session then return skynet.retpack(handle) end
	end
	skynet.retpack(nil)
end

---Asks every service a debug command.
---@param question string
---@param ticks? integer
---@param show fun(answer: any, line: string): any the answer is "ERROR" or "TIMEOUT" if there is none
local function survey(question, ticks, show)
	local request, lines, list = skynet.request(), {}, {}
	for handle, line in pairs(services) do
		request:add { handle, "debug", question }
		lines[handle], list[skynet.address(handle)] = line, show("TIMEOUT", line)
	end
	for call, results in request:select(ticks) do
		list[skynet.address(call[1])] = show(results and results[1] or "ERROR", lines[call[1]])
	end
	skynet.retpack(list)
end

---@param _ integer
---@param ticks? integer
function command.STAT(_, ticks)
	survey("STAT", ticks, function(stat) return stat end)
end

---@param _ integer
---@param ticks? integer
function command.MEM(_, ticks)
	survey("MEM", ticks, function(kilobytes, line)
		return (type(kilobytes) == "number" and "%.2f Kb (%s)" or "%s (%s)"):format(kilobytes, line)
	end)
end

---@param ... any
function command.GC(...)
	for handle in pairs(services) do skynet.send(handle, "debug", "GC") end
	command.MEM(...)
end

skynet.dispatch("lua", function(_, source, name, ...)
	local action = command[name] or command[name:upper()]
	if action then action(source, ...) else skynet.retpack { "Unknown command" } end
end)

skynet.start(function() end)
