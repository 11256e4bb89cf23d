-- The HTTP exchange that opens a WebSocket.
local core = require "http.core"
local httpd = require "http.httpd"
local internal = require "http.internal"

---@class http.Upgrade a request that the caller has read
---@field header http.Header
---@field method? string
---@field url string
---@field rest? string bytes that were read after it
---@field tls? tls.Session the session that it came over

local handshake = {}

---@param value string|string[]|nil a header that lists words
---@param wanted string
---@return boolean
local function lists(value, wanted)
	if type(value) == "table" then value = table.concat(value, ",") end
	for word in (value or ""):gmatch "[^%s,]+" do
		if word:lower() == wanted then return true end
	end
	return false
end

---@param request http.Upgrade|{ version: number? }
---@param strict boolean?
---@return integer? status
---@return string? reason
---@return table? header says what would be accepted
local function refusal(request, strict)
	local header = request.header
	if request.method and request.method ~= "GET" then return 400, "need GET method" end
	if request.version and request.version < 1.1 then return 505 end
	if not lists(header.upgrade, "websocket") then return 426, "Upgrade Required", { Upgrade = "websocket" } end
	local offered = header["sec-websocket-protocol"]
	local reason = not header.host and "host Required"
		or not lists(header.connection, "upgrade") and "Connection must Upgrade"
		or not header["sec-websocket-key"] and "Sec-WebSocket-Key Required"
		or not core.handshake_answer(header["sec-websocket-key"]) and "Sec-WebSocket-Key invalid"
		or header["sec-websocket-version"] ~= "13" and "Sec-WebSocket-Version must 13"
		or offered and not strict and not lists(offered, "chat") and "Sec-WebSocket-Protocol need include chat"
	if reason then return 400, reason, header["sec-websocket-version"] ~= "13" and { ["Sec-WebSocket-Version"] = "13" } or nil end
end

---Answers a client's request.
---@param link http.Transport
---@param request? http.Upgrade without it, the request is read first
---@param strict? boolean
---@return http.Upgrade? # nil if it was refused
function handshake.answer(link, request, strict)
	local status, reason, header
	if not request then status, request = internal.request_head(link.read, strict) end
	if request then status, reason, header = refusal(request, strict) end
	if request and not status then
		header = {
			Upgrade = "websocket",
			Connection = "Upgrade",
			["Sec-WebSocket-Accept"] = core.handshake_answer(request.header["sec-websocket-key"]),
			["Sec-WebSocket-Protocol"] = lists(request.header["sec-websocket-protocol"], "chat") and "chat" or nil,
		}
	end
	local ok, cause = httpd.write_response(link.write, status or 101, reason, header)
	if not ok then error(cause, 0) end
	return not status and request or nil
end

---Asks a server to upgrade, and raises unless it does.
---@param link http.Transport
---@param host string
---@param url string
---@param extra? table<string, any>
---@param strict? boolean
---@return string rest bytes that were read after the answer
function handshake.ask(link, host, url, extra, strict)
	local key = core.handshake_key()
	local header = { Upgrade = "websocket", Connection = "Upgrade", ["Sec-WebSocket-Version"] = "13", ["Sec-WebSocket-Key"] = key }
	for name, value in pairs(extra or {}) do
		if header[name] then error(("%s is set by the websocket handshake itself"):format(name), 0) end
		header[name] = value
	end
	local status, rest, answer = internal.request(link, "GET", host, url, nil, header)
	local chosen = answer["sec-websocket-protocol"]
	local fault = status ~= 101 and ("error: code[%d] info:%s"):format(status, rest)
		or not lists(answer.upgrade, "websocket") and "upgrade must websocket"
		or not lists(answer.connection, "upgrade") and "connection must upgrade"
		or answer["sec-websocket-accept"] ~= core.handshake_answer(key) and "invalid Sec-WebSocket-Accept"
		or strict and answer["sec-websocket-extensions"] and "names an extension, and luanet has none"
		or strict and chosen and not lists(internal.field(extra, "sec-websocket-protocol"), tostring(chosen):lower())
			and "names a subprotocol that was not asked for"
	if fault then error("websocket handshake " .. fault, 0) end
	return rest
end

return handshake
