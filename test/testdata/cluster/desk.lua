local luanet = require "luanet"
local skynet = require "skynet"

local commands, seen, repeats, notes = {}, {}, 0, {}

function commands.who() return luanet.node_name() end
function commands.echo(...) return ... end
function commands.raise() error "on purpose" end
function commands.quit() skynet.exit() end
function commands.hang() skynet.wait() end
function commands.note(text) table.insert(notes, text) end
function commands.notes() return table.concat(notes, ",") end
function commands.repeats() return repeats end

function commands.once(id)
	if seen[id] then repeats = repeats + 1 end
	seen[id] = true
	return id
end

function commands.stop_then_reply(size)
	luanet.stop()
	skynet.sleep(10)
	return ("r"):rep(size)
end

skynet.register_protocol {
	name = "text",
	id = skynet.PTYPE_TEXT,
	unpack = skynet.tostring,
	dispatch = function(_, _, text) skynet.ret(text:upper()) end,
}

skynet.start(function()
	skynet.dispatch("lua", function(session, source, name, ...)
		if name ~= "pass" then return skynet.retpack(commands[name](...)) end
		skynet.redirect((...), source, "lua", session, skynet.pack(select(2, ...)))
		skynet.ignoreret()
	end)
end)
