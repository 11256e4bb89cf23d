-- skynet's private module, for programs that reach below skynet.lua.
local base = require "skynet.base"
local core = require "luanet.core"

---What lies below the skynet module, for programs that reach there.
---@class skynet.core
local M = {
	genid = base.genid, error = base.error, harbor = base.harbor, trace = base.tracelog, now = base.now, hpc = base.hpc,
	pack = base.pack, unpack = base.unpack, packstring = base.packstring, tostring = base.tostring, trash = base.trash,
	callback = core.callback, redirect = core.redirect,
}

---Sends a packed message of any type.
---@param address skynet.Address
---@param ... any type, session (nil for a new one), msg and sz
---@return integer? session
function M.send(address, ...) return core.redirect(address, 0, ...) end

---@param handle integer?
---@return string?
local function as_text(handle) return handle and base.address(handle) end

---@type table<string, fun(argument: string): any>
local commands = {
	TIMEOUT = function(ticks) return core.timer(ticks) end,
	STAT = base.stat,
	STARTTIME = base.starttime,
	GETENV = base.getenv,
	SETENV = function(pair) base.setenv(pair:match("^(%S+) (.*)$")) end,
	QUERY = function(name) return as_text(base.localname(name)) end,
	REG = function(name)
		if name == "" then return as_text(base.self()) end
		return core.bind(name, base.self()) and name:sub(2) or nil
	end,
	NAME = function(pair)
		local name, address = pair:match("^(%S+)%s+(%S+)")
		return core.bind(name, address) and name:sub(2) or nil
	end,
	LAUNCH = function(line) return as_text((require("skynet.manager").launch(line))) end,
	EXIT = function() core.kill(base.self()) end,
	KILL = function(address) core.kill(address) end,
	ABORT = function() core.abort(0) end,
	MONITOR = function(address) core.monitor(address) end,
	LOGON = function(address) core.record(address, true) end,
	LOGOFF = function(address) core.record(address, false) end,
	SIGNAL = function(line)
		local address, signal = line:match("^(%S+)%s*(%d*)")
		if (tonumber(signal) or 0) == 0 then require("luanet.base").interrupt(address) end
	end,
}

---Runs one of skynet's text commands, such as GETENV or LAUNCH. An unknown one returns nil.
---@param name string
---@param argument? string|number
---@return string?
function M.command(name, argument)
	local result = commands[name] and commands[name](tostring(argument or ""))
	return result and tostring(result)
end

---As command, with the result as a number.
---@param name string
---@param argument? string|number
---@return number?
function M.intcommand(name, argument) return tonumber(M.command(name, argument) or "") end

---As command, with the result as a handle.
---@param name string
---@param argument? string
---@return integer?
function M.addresscommand(name, argument)
	local address = M.command(name, argument)
	return address and tonumber(address:sub(2), 16)
end

return M
