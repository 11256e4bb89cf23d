-- A chat server. This service answers HTTP, and gives each WebSocket client an agent of its own.
-- Usage: luanet --watch examples/chat/main.lua [port]
local httpd = require "http.httpd"
local skynet = require "skynet"
local socket = require "skynet.socket"
local sockethelper = require "http.sockethelper"
local url = require "http.url"

local port = tonumber((...)) or 8080
local REQUEST_TIMEOUT <const> = 10 * 100
local HEARTBEAT <const> = 10 * 100

---@return string
local function read_page()
	local file <close> = assert(io.open(SERVICE_PATH .. "index.html"))
	return file:read "a"
end

---@param fd integer
---@param address string
local function serve(fd, address)
	if not socket.start(fd) then return end
	local cancel_deadline = sockethelper.deadline(fd, REQUEST_TIMEOUT)
	local status, target, method, header = httpd.read_request(sockethelper.readfunc(fd), 0)
	cancel_deadline()
	local write, path = sockethelper.writefunc(fd), status == 200 and url.parse(target)
	if path == "/" then
		httpd.write_response(write, 200, read_page(), { ["content-type"] = "text/html; charset=utf-8" })
	elseif path ~= "/chat" then
		httpd.write_response(write, path and 404 or status or 400, "")
	elseif header.origin and header.origin ~= ("http://%s"):format(header.host) then
		-- Browsers let a page of any site open a WebSocket.
		httpd.write_response(write, 403, "")
	else
		local agent = skynet.newservice("agent", HEARTBEAT)
		socket.abandon(fd)
		return skynet.send(agent, "lua", "serve", fd, address, { method = method, url = target, header = header })
	end
	socket.close(fd)
end

skynet.start(function()
	skynet.uniqueservice "lobby"
	local listener, host, bound = socket.listen("127.0.0.1", port)
	socket.start(listener, serve)
	print(("Open http://%s:%d in two browser tabs."):format(host, bound))
end)
