-- TLS over a socket that this service holds, as read and write functions.
local leftover = require "http.leftover"
local ltls = require "ltls.c"
local socket = require "skynet.socket"
local sockethelper = require "http.sockethelper"
local tlscontext = require "http.tlscontext"

---@class http.tlshelper
local tlshelper = { newtls = ltls.newtls, newctx = tlscontext.new, client_context = tlscontext.client, server_context = tlscontext.server }

---@param fd integer
---@param session tls.Session
local function shake_hands(fd, session)
	local read, write = sockethelper.readfunc(fd), sockethelper.writefunc(fd)
	local input
	while true do
		local ok, output = pcall(session.handshake, session, input)
		if not ok then
			socket.write(fd, session:write()) -- tells the peer why
			error(output, 0)
		end
		if output then write(output) end
		if session:finished() then return end
		input = read()
	end
end

---Makes the function that opens a client's session.
---@param fd integer
---@param session tls.Session
---@return fun(hostname?: string) # runs the client's handshake; yields, and raises if it fails
function tlshelper.init_requestfunc(fd, session)
	return function(hostname)
		if hostname then session:set_ext_host_name(hostname) end
		shake_hands(fd, session)
	end
end

---Makes the function that opens a server's session.
---@param fd integer
---@param session tls.Session
---@return fun() # runs the server's handshake; yields, and raises if it fails
function tlshelper.init_responsefunc(fd, session)
	return function() shake_hands(fd, session) end
end

---Makes a function that frees the session, and leaves the socket open.
---@param session tls.Session
---@return fun()
function tlshelper.closefunc(session)
	return function() session:close() end
end

---As sockethelper.readfunc, through the session.
---@param fd integer
---@param session tls.Session
---@return http.Read
function tlshelper.readfunc(fd, session)
	local read = sockethelper.readfunc(fd)
	local function decrypt(size)
		local ready, ended = session:feed()
		while ready < (size or 1) do
			if ended then error(sockethelper.socket_error("read failed fd = " .. fd)) end
			ready, ended = session:feed(read())
		end
		return session:take(size)
	end
	return function(size, unused)
		if size == leftover then
			leftover.keep(session, unused --[[@as string]])
			return true
		end
		local early = leftover.take(session)
		if early == "" then return decrypt(size) end
		if not size then return early end
		if size >= #early then return early .. decrypt(size - #early) end
		leftover.keep(session, early:sub(size + 1))
		return early:sub(1, size)
	end
end

---As sockethelper.writefunc, through the session.
---@param fd integer
---@param session tls.Session
---@return http.Write
function tlshelper.writefunc(fd, session)
	local write = sockethelper.writefunc(fd)
	return function(data) write(session:write(data)) end
end

---Makes a function that returns all the input that is left.
---@param fd integer
---@param session tls.Session
---@return fun(): string # reads to the end of the stream
function tlshelper.readallfunc(fd, session)
	return function()
		local _, ended = session:feed()
		while not ended do
			local input = socket.read(fd)
			ended = not input or select(2, session:feed(input))
		end
		return session:take()
	end
end

return tlshelper
