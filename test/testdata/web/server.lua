-- An HTTP and WebSocket server. With the argument "tls" it uses cert.pem and key.pem.
local httpd = require "http.httpd"
local skynet = require "skynet"
local socket = require "skynet.socket"
local sockethelper = require "http.sockethelper"
local tls = require "http.tlshelper"
local url = require "http.url"
local websocket = require "http.websocket"

local secure = ... == "tls"

local events = {}

function events.message(id, data, kind)
	if data == "leave" then return websocket.close(id, 4000, ("é"):rep(100)) end
	websocket.write(id, data, kind)
end

function events.close(_, code, reason) print("closed", code, reason) end

local function respond(write, target, method, header, body)
	local path, query = url.parse(target)
	if path == "/chunks" then return httpd.write_response(write, 200, body:gmatch "...?") end
	local reply = { ["x-method"] = method, ["x-path"] = path, ["x-say"] = url.parse_query(query).say, ["x-tag"] = header["x-tag"] }
	local ok, cause = httpd.write_response(write, 200, body, reply)
	if not ok then httpd.write_response(write, 500, tostring(cause)) end
end

local function serve_http(fd)
	socket.start(fd)
	local _ <close> = setmetatable({}, { __close = function() socket.close(fd) end })
	local read, write, session = sockethelper.readfunc(fd), sockethelper.writefunc(fd), nil
	if secure then
		session = tls.newtls("server", tls.server_context())
		tls.init_responsefunc(fd, session)()
		read, write = tls.readfunc(fd, session), tls.writefunc(fd, session)
	end
	repeat
		local status, target, method, header, body = httpd.read_request(read, 4 << 20)
		if status == 200 and header.upgrade then
			local upgrade = { url = target, method = method, header = header, tls = session }
			return websocket.accept(fd, events, secure and "wss" or "ws", nil, { upgrade = upgrade })
		elseif status == 200 then
			respond(write, target, method, header, body)
		elseif status then
			httpd.write_response(write, status, "", { connection = "close" })
			socket.readall(fd)
		end
	until status ~= 200
end

local function serve_websocket(fd) print("accept", websocket.accept(fd, events, secure and "wss" or "ws")) end

skynet.start(function()
	for name, serve in pairs { http = serve_http, websocket = serve_websocket } do
		local listener, _, port = socket.listen("127.0.0.1", 0)
		socket.start(listener, serve)
		print(name .. " port " .. port)
	end
end)
