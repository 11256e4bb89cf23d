-- A gate for clients that have logged in. It keeps recent replies, so that a client which reconnects
-- can ask again without the request running twice. docs/network.md has the packets.
local crypt = require "skynet.crypt"
local driver = require "skynet.socketdriver"
local gateserver = require "snax.gateserver"
local netpack = require "skynet.netpack"
local skynet = require "skynet"

local DEFAULT_KEPT <const>, SESSION_SIZE <const> = 128, 4
-- A packet also holds the status byte and the session.
local MAX_REPLY <const> = 0xffff - 1 - SESSION_SIZE

---@class snax.MsgConfig
---@field login_handler fun(...: any): ... answers the command "login"
---@field logout_handler fun(...: any): ...
---@field kick_handler fun(...: any): ...
---@field request_handler fun(username: string, request: string): string? raises to fail the request
---@field register_handler fun(servername: string): ... runs when the gate opens
---@field disconnect_handler? fun(username: string)
---@field expired_number? integer how many replies are kept for each user, at least

---@class snax.MsgRequest
---@field fd integer where the reply goes
---@field index number of the connection that asked last
---@field reply? string

---@class snax.MsgUser
---@field name string
---@field secret string
---@field index number of the newest connection
---@field fd? integer
---@field address? string
---@field running table<integer, snax.MsgRequest?> by session, as are the two generations of replies
---@field recent table<integer, snax.MsgRequest?>
---@field older table<integer, snax.MsgRequest?>
---@field count integer of recent

skynet.register_protocol { name = "client", id = skynet.PTYPE_CLIENT }

---@class snax.msgserver
local msgserver = {}

---@type table<string, snax.MsgUser?>
local users = {}
---@type table<integer, { address: string, user?: snax.MsgUser }?>
local clients = {}

---@param fd integer
local function hang_up(fd)
	local user = clients[fd] and clients[fd].user
	if user and user.fd == fd then user.fd = nil end
	clients[fd] = nil
	gateserver.closeclient(fd)
end

---Makes the name under which a client connects.
---@param user string|number
---@param subid string|number
---@param server string
---@return string
function msgserver.username(user, subid, server)
	local encode = crypt.base64encode
	return encode(user) .. "@" .. encode(server) .. "#" .. encode(tostring(subid))
end

---Undoes username. Raises for a text of another form.
---@param username string
---@return string user
---@return string subid
---@return string server
function msgserver.userid(username)
	local user, server, subid = username:match "^(.-)@(.-)#(.*)$"
	return crypt.base64decode(user), crypt.base64decode(subid), crypt.base64decode(server)
end

---Lets a client connect under that name. Raises if it is logged in.
---@param username string
---@param secret string
function msgserver.login(username, secret)
	if users[username] then error(("user %s is already logged in"):format(username), 2) end
	users[username] = { name = username, secret = secret, index = 0, running = {}, recent = {}, older = {}, count = 0 }
end

---Forgets a user, and closes its connection.
---@param username string
function msgserver.logout(username)
	local user = users[username]
	users[username] = nil
	if user and user.fd then hang_up(user.fd) end
end

---Returns a user's address.
---@param username string
---@return string? # "ip:port", while the user is connected
function msgserver.ip(username)
	local user = users[username]
	return user and user.fd and user.address
end

---@param claim string
---@return snax.MsgUser? user
---@return string|number # the connection's index, or the refusal
local function check_claim(claim)
	local signed, name, digits, signature = claim:match "^(([^:]*):([^:]*)):([^:]*)"
	local user, index = users[name], tonumber(digits or "")
	if not user then return nil, "404 User Not Found" end
	local readable, proof = pcall(crypt.base64decode, signature)
	if not index or not readable then return nil, "400 Bad Request" end
	if index <= user.index then return nil, "403 Index Expired" end
	if proof ~= crypt.hmac_hash(user.secret, signed) then return nil, "401 Unauthorized" end
	return user, index
end

---@param fd integer
---@param client { address: string, user?: snax.MsgUser }
---@param claim string
local function shake_hands(fd, client, claim)
	local user, outcome = check_claim(claim)
	driver.send(fd, netpack.pack(user and "200 OK" or tostring(outcome)))
	if not user then return hang_up(fd) end
	client.user, user.fd, user.address, user.index = user, fd, client.address, outcome --[[@as number]]
end

---@param config snax.MsgConfig
---@param user snax.MsgUser
---@param session integer
---@param text string
---@return string packet
local function run_request(config, user, session, text)
	local ok, reply = pcall(config.request_handler, user.name, text)
	if ok and reply and not (type(reply) == "number" or type(reply) == "string" and #reply <= MAX_REPLY) then
		ok, reply = false, ("request_handler must return a string of up to %d bytes"):format(MAX_REPLY)
	end
	if not ok then skynet.error(reply) end
	return string.pack(">s2", (ok and reply or "") .. string.pack(">BI4", ok and 1 or 0, session))
end

---@param config snax.MsgConfig
---@param user snax.MsgUser
---@param fd integer
---@param packet string
local function answer(config, user, fd, packet)
	local session = string.unpack(">I4", packet, -SESSION_SIZE)
	local request = user.running[session] or user.recent[session] or user.older[session]
	-- Within one connection, a session that has been answered is free for a new request.
	if request and (not request.reply or request.index ~= user.index) then
		request.fd, request.index = fd, user.index
		if not request.reply then return end
	else
		request = { fd = fd, index = user.index }
		user.running[session] = request
		request.reply = run_request(config, user, session, packet:sub(1, -SESSION_SIZE - 1))
		user.running[session] = nil
	end
	if user.count >= (config.expired_number or DEFAULT_KEPT) then user.older, user.recent, user.count = user.recent, {}, 0 end
	user.recent[session], user.count = request, user.count + 1
	if clients[request.fd] then driver.send(request.fd, request.reply) end
end

---Starts the service. Its "open" command takes the gate's options and a servername. Raises if a handler is missing.
---@param config snax.MsgConfig
function msgserver.start(config)
	for _, name in ipairs { "login", "logout", "kick", "request" } do
		if not config[name .. "_handler"] then error(("the message server needs %s_handler"):format(name), 2) end
	end
	local function leave(fd)
		local user = clients[fd] and clients[fd].user
		local _ <close> = setmetatable({}, { __close = function() hang_up(fd) end })
		if user and config.disconnect_handler then config.disconnect_handler(user.name) end
	end
	gateserver.start {
		open = function(_, options)
			return config.register_handler(options.servername or error "the open command needs a servername")
		end,
		command = function(name, _, ...)
			if name ~= "login" and name ~= "logout" and name ~= "kick" then error(("the gate has no command '%s'"):format(name)) end
			return config[name .. "_handler"](...)
		end,
		connect = function(fd, address)
			clients[fd] = { address = address }
			gateserver.openclient(fd)
		end,
		message = function(fd, msg, sz)
			local client, packet = clients[fd], netpack.tostring(msg, sz)
			local user = client and client.user
			if client and not user then return shake_hands(fd, client, packet) end
			if user and users[user.name] == user and sz >= SESSION_SIZE then return answer(config, user, fd, packet) end
			skynet.error(("Invalid package from fd (%d): it has no session, or its user has logged out"):format(fd))
			hang_up(fd)
		end,
		disconnect = leave,
		error = leave,
	}
end

return msgserver
