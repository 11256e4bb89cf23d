-- Keeps the multicast channels that were made on this harbor, and their subscribers on all harbors.
local skynet = require "skynet.manager"

local HARBORS = 256

local harbor = skynet.harbor(skynet.self())
local next_id = harbor

---@type table<integer, table<integer, true>>
local subscribers = {}

---@type table<string, fun(source: integer, id: integer, bytes: string): any>
local commands = {}

function commands.new()
	local id = next_id
	subscribers[id], next_id = {}, id + HARBORS
	return id
end

function commands.delete(_, id) subscribers[id] = nil end

function commands.subscribe(source, id)
	if subscribers[id] then subscribers[id][source] = true end
end

function commands.unsubscribe(source, id)
	if subscribers[id] then subscribers[id][source] = nil end
end

function commands.publish(source, id, bytes)
	local listening, message = subscribers[id] or {}, skynet.packstring(id, bytes)
	for handle in pairs(listening) do
		if not skynet.redirect(handle, source, "multicast", 0, message) then listening[handle] = nil end
	end
end

skynet.register_protocol { name = "multicast", id = skynet.PTYPE_MULTICAST }

skynet.start(function()
	skynet.dispatch("lua", function(_, source, name, ...) skynet.retpack(commands[name](source, ...)) end)
	if harbor ~= 0 then skynet.register("MULTICAST" .. harbor) end
end)
