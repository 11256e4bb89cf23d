-- A shop game over HTTP, with no logins. The argument is the port; docs/entities.md has the commands.
local skynet = require "skynet"
local cjson = require "cjson"
local entity = require "luanet.entity"
local httpd = require "http.httpd"
local socket = require "skynet.socket"
local sockethelper = require "http.sockethelper"

local port = tonumber(... or 8080)

local USAGE = "GET /shop, GET /player/NAME, POST /player/NAME/buy/ITEM, POST /player/NAME/give/FRIEND/ITEM"

---@param made boolean
---@param reason? string
---@return integer, table
local function outcome(made, reason) return made and 200 or 409, { ok = made, reason = reason } end

---@type table<string, fun(...: string): integer, table>
local routes = {
	["GET /shop"] = function() return 200, entity.call("shop", "market", "look") end,
	["GET /player/@"] = function(name) return 200, entity.call("player", name, "look") end,
	["POST /player/@/buy/@"] = function(name, item) return outcome(entity.call("player", name, "buy", item)) end,
	["POST /player/@/give/@/@"] = function(name, friend, item) return outcome(entity.call("player", name, "give", friend, item)) end,
}

---@param request string
---@return integer, table
local function route(request)
	for pattern, handle in pairs(routes) do
		local names = { request:match("^" .. pattern:gsub("@", "([%%w_]+)") .. "$") }
		if names[1] and #request <= 200 then return handle(table.unpack(names)) end
	end
	return 404, { usage = USAGE }
end

---@param fd integer
local function serve(fd)
	socket.start(fd)
	local code, url, method = httpd.read_request(sockethelper.readfunc(fd), 1024)
	if code == 200 then
		local ok, status, body = pcall(route, method .. " " .. url)
		if not ok then
			skynet.error(status)
			status, body = 503, { reason = "the outcome is not known yet; look again in a moment" }
		end
		httpd.write_response(sockethelper.writefunc(fd), status, cjson.encode(body) .. "\n", { ["content-type"] = "application/json" })
	end
	socket.close(fd)
end

skynet.start(function()
	local listener, _, bound = socket.listen("127.0.0.1", port)
	socket.start(listener, function(fd) skynet.fork(serve, fd) end)
	print(("the shop is open at http://127.0.0.1:%d\n%s"):format(bound, USAGE))
end)
