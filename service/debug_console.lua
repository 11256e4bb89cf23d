-- Serves the commands of luanet.console over TCP: one a line, or one as an HTTP request. Its arguments are [ip,] port.
local skynet = require "skynet"
local socket = require "skynet.socket"
local console = require "luanet.console"

local LONGEST_LINE = 1 << 20

local ip, port = ...
if not port then ip, port = "127.0.0.1", ip end

---A web page can make a browser send requests here, by any host name that leads to this machine.
---So a browser gets in only with an address that its user typed.
---@param header table<string, any>
---@return boolean
local function from_a_page(header)
	local host = tostring(header.host or "localhost"):lower():gsub(":%d+$", "")
	local is_address = host == "localhost" or host:find "^[%d.]+$" or host:find "^%[[%x:.]+%]$"
	local is_browser = header["sec-fetch-site"] or tostring(header["user-agent"]):find "^Mozilla/"
	return not is_address or header.origin ~= nil or header.referer ~= nil or is_browser and header["sec-fetch-site"] ~= "none" or false
end

---@param fd integer
---@param first_line string
local function serve_http(fd, first_line)
	local read = require("http.sockethelper").readfunc(fd, first_line .. "\n")
	local status, url, method, header, body = require("http.httpd").read_request(read, LONGEST_LINE)
	if status ~= 200 or from_a_page(header) or method ~= "GET" and method ~= "POST" then
		socket.write(fd, "Refused: only a GET or a POST to an IP address or localhost, and not from a web page\n<CMD Error>\n")
	else
		console.run(fd, method == "GET" and url:gsub("/", " ") or body)
	end
end

---@param fd integer
local function serve(fd)
	socket.limit(fd, LONGEST_LINE)
	socket.write(fd, "Welcome to skynet console\n")
	for line in function() return socket.readline(fd) or nil end do
		-- No later line of another protocol may be taken for a command.
		if line:find "^%u+ /" or line:find "^%S+ %S+ HTTP/%d" then return serve_http(fd, line) end
		if line:find "[\0\1\22]" then return end
		if line:find "%S" then console.run(fd, line) end
	end
end

skynet.start(function()
	local listener, bound_ip, bound_port = socket.listen(ip, tonumber(port) or error("debug_console takes [ip,] port", 0))
	skynet.error(("Start debug console at %s:%d"):format(bound_ip, bound_port))
	socket.start(listener, function(fd, peer)
		skynet.error(peer, "connected")
		local ok, problem = pcall(function() return socket.start(fd) and serve(fd) end)
		skynet.error(peer, "disconnect", ok and "" or problem)
		socket.close(fd)
	end)
end)
