-- A login service: it agrees a secret with each client, has its token checked, and answers with a status.
-- docs/network.md has the lines that are exchanged.
local crypt = require "skynet.crypt"
local skynet = require "skynet"
local socket = require "skynet.socket"
require "skynet.manager"

local DEFAULT_WORKERS <const>, MAX_LINE <const>, KEY_SIZE <const> = 8, 8192, 8

---@class snax.LoginConfig
---@field name? string registered with a leading dot; "login" by default
---@field host? string
---@field port integer|string
---@field instance? integer how many more copies of the service run auth_handler
---@field multilogin? boolean lets login_handler run twice at once for a user
---@field auth_handler fun(token: string): server: any, user: any raises to refuse
---@field login_handler fun(server: any, user: any, secret: string): string? what it returns goes to the client
---@field command_handler fun(command: any, ...: any): ...

---@param fd integer
---@return string token
---@return string secret
local function exchange_keys(fd)
	local function put(bytes) socket.write(fd, crypt.base64encode(bytes) .. "\n") end
	local function get() return crypt.base64decode(socket.readline(fd) or error("the client left, or sent too long a line", 0)) end
	local challenge, private = crypt.randomkey(), crypt.randomkey()
	put(challenge)
	local client_key = get()
	if #client_key ~= KEY_SIZE then error("Invalid client key", 0) end
	put(crypt.dhexchange(private))
	local secret = crypt.dhsecret(client_key, private)
	if get() ~= crypt.hmac64(challenge, secret) then error("challenge failed", 0) end
	return crypt.desdecode(secret, get()), secret
end

---@param config snax.LoginConfig
local function serve_as_worker(config)
	local function identify(fd)
		assert(socket.start(fd))
		socket.limit(fd, MAX_LINE)
		local token, secret = exchange_keys(fd)
		local server, user = config.auth_handler(token)
		if user == nil then error("auth_handler returned no user", 0) end
		return secret, server, user
	end
	skynet.dispatch("lua", function(_, _, fd)
		local ok, secret, server, user = pcall(identify, fd)
		socket.abandon(fd)
		skynet.retpack(ok, ok and secret or tostring(secret), server, user)
	end)
end

---@param config snax.LoginConfig
local function serve_as_door(config)
	local port = tonumber(config.port) or error(("the login server needs a port; got %s"):format(config.port))
	local workers, turn, logging_in = {}, 0, {}

	---@return string status
	---@return any? complaint
	local function admit(fd)
		turn = turn % #workers + 1
		local known, secret, server, user = skynet.call(workers[turn], "lua", fd)
		if not known then return "401 Unauthorized", secret end
		if logging_in[user] then return "406 Not Acceptable", ("User %s is already login"):format(user) end
		logging_in[user] = not config.multilogin or nil
		local ok, result = pcall(config.login_handler, server, user, secret)
		logging_in[user] = nil
		if not ok then return "403 Forbidden", result end
		return "200 " .. crypt.base64encode(result or "")
	end

	skynet.dispatch("lua", function(_, _, ...) skynet.retpack(config.command_handler(...)) end)
	for i = 1, math.max(config.instance or DEFAULT_WORKERS, 1) do workers[i] = skynet.newservice(SERVICE_NAME) end
	local listener, host, bound = socket.listen(config.host or "0.0.0.0", port)
	skynet.error(("login server listen at : %s %d"):format(host, bound))
	socket.start(listener, function(fd, address)
		local ok, status, complaint = pcall(admit, fd)
		if ok then socket.write(fd, status .. "\n") end
		socket.close_fd(fd)
		if not ok or complaint then
			skynet.error(("invalid client (fd = %d, %s) error = %s"):format(fd, address, complaint or status))
		end
	end)
end

---Starts the service. The first copy listens, and launches the others as its workers. Raises if a handler is missing.
---@param config snax.LoginConfig
return function(config)
	for _, name in ipairs { "auth_handler", "login_handler", "command_handler" } do
		if not config[name] then error("the login server needs " .. name, 2) end
	end
	local name = "." .. (config.name or "login")
	skynet.start(function()
		if skynet.localname(name) then return serve_as_worker(config) end
		skynet.register(name)
		serve_as_door(config)
	end)
end
