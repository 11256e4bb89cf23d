-- A connection with or without TLS, for httpc and websocket.
local deadline = require "http.deadline"
local socket = require "skynet.socket"
local sockethelper = require "http.sockethelper"

---@class http.Transport
---@field read http.Read
---@field write http.Write
---@field readall fun(): string|false
---@field failure? fun(strict: boolean?): string? once the input has ended, why that may not have been all of it
---@field close fun() yields

---@class http.Endpoint
---@field secure boolean
---@field host string without brackets
---@field port integer
---@field authority string for the Host header

local transport = {}

-- A project's copy of skynet's socket.lua has neither.
local failure_of, expect = socket._failure or function(_) end, socket._expect or function(_, _) end

---@param fd integer
---@param session? tls.Session
---@return http.Transport
function transport.over(fd, session)
	if not session then
		return {
			read = sockethelper.readfunc(fd),
			write = sockethelper.writefunc(fd),
			readall = function() return socket.readall(fd) end,
			failure = function() return failure_of(fd) end,
			close = function() socket.close(fd) end,
		}
	end
	local tls = require "http.tlshelper"
	return {
		read = tls.readfunc(fd, session),
		write = tls.writefunc(fd, session),
		readall = tls.readallfunc(fd, session),
		failure = function(strict)
			if select(2, session:feed()) then return nil end
			return failure_of(fd) or strict and "TLS ended without close_notify" or nil
		end,
		close = function()
			session:close()
			socket.write(fd, session:write())
			socket.close(fd)
		end,
	}
end

---@param authority string "host", "host:port" or "[IPv6]:port"
---@param secure boolean
---@return http.Endpoint
function transport.endpoint(authority, secure)
	local host, port = authority:match "^%[([%x:.]+)%]:?(%d*)$"
	if not host then host, port = authority:match "^([^:/%s]+):?(%d*)$" end
	if not host then error(("Invalid host: %q is not a name, name:port or [IPv6]:port"):format(authority), 0) end
	return { secure = secure, host = host, port = tonumber(port) or secure and 443 or 80, authority = authority }
end

---Connects and runs converse, within the timeout. If anything raises, the connection is closed first.
---@generic T
---@param endpoint http.Endpoint
---@param address string the endpoint's host, or what that resolved to
---@param timeout integer? hundredths of a second, to connect and then again for the rest
---@param converse fun(link: http.Transport, fd: integer): T
---@return T
function transport.dial(endpoint, address, timeout, converse)
	local tls = endpoint.secure and require "http.tlshelper"
	local session = tls and tls.newtls("client", (tls.client_context or require("http.tlscontext").client)(), endpoint.host) or nil
	local fd = sockethelper.connect(address, endpoint.port, timeout)
	local link, cancel = transport.over(fd, session), deadline(fd, timeout)
	expect(fd, true)
	local ok, result = pcall(function()
		if tls and session then tls.init_requestfunc(fd, session)() end
		return converse(link, fd)
	end)
	local expired = cancel()
	if ok and not expired then
		expect(fd, false)
		return result
	end
	link.close()
	error(expired and sockethelper.socket_error(("%s gave no answer in %d ticks"):format(endpoint.authority, timeout)) or result, 0)
end

return transport
