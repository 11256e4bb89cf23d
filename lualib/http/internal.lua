-- The steps of an HTTP/1.1 exchange. Between steps, "rest" is what was read and not yet used.
local core = require "http.core"
local leftover = require "http.leftover"

local MAX_REQUEST_HEAD <const>, MAX_RESPONSE_HEAD <const> = 8 * 1024, 64 * 1024

---@alias http.Header table<string, string|string[]> names are lower case, and one that repeats has a list

local internal = { parseheader = core.parse_fields, MAX_BODY = 1 << 30 }

---Adds the lines before the next empty one to lines.
---@param read http.Read
---@param lines string[]
---@param rest string
---@return string? rest nil if the lines are over the limit
function internal.recvheader(read, lines, rest)
	local reader = core.reader(read, rest)
	local found = reader:lines(MAX_REQUEST_HEAD)
	if not found then return nil end
	table.move(found, 1, #found, #lines + 1, lines)
	return reader:rest()
end

---@param reader http.Reader
---@param header http.Header gets the fields that follow the last chunk
---@return http.Header?
function internal.read_trailer(reader, header)
	local lines = reader:lines(MAX_REQUEST_HEAD)
	return lines and core.parse_fields(lines, 1, header)
end

---@param read http.Read
---@param limit integer?
---@param header http.Header
---@param rest string
---@return string? body nil if it is malformed or over the limit
---@return http.Header?
function internal.recvchunkedbody(read, limit, header, rest)
	local reader = core.reader(read, rest)
	local body = reader:chunks(limit or internal.MAX_BODY)
	if body and internal.read_trailer(reader, header) then return body, header end
end

---Says how a message's body is delimited.
---@param header http.Header
---@return integer|"chunked"|"unstated"|"unknown coding"|"bad length"
function internal.framing(header)
	local coding, length = header["transfer-encoding"], header["content-length"]
	coding = coding and (type(coding) == "string" and coding:lower() or "several")
	if coding == "chunked" then return "chunked" end
	if coding and coding ~= "identity" then return "unknown coding" end
	if type(length) == "table" then
		for _, other in ipairs(length) do
			if other ~= length[1] then return "bad length" end
		end
		length = length[1]
	end
	if not length then return "unstated" end
	return length:find "^%d+$" and tonumber(length) --[[@as integer]] or "bad length"
end

---@class http.RequestHead: http.Upgrade
---@field method string
---@field version number
---@field rest string

---Reads the head of a request.
---@param read http.Read
---@param strict? boolean refuses all that RFC 9112 tells a server to
---@return integer status 200, or the one to refuse it with
---@return http.RequestHead?
function internal.request_head(read, strict)
	local lines = {}
	local rest = internal.recvheader(read, lines, leftover.take(read))
	-- Some clients end a body with a line break, which then comes before their next request.
	if rest and not lines[1] then rest = internal.recvheader(read, lines, rest) end
	if not rest then return 413 end
	local method, url, version = core.parse_request_line(lines[1] or "")
	if strict and not (method and lines[1]:find "^%S+ %S+ HTTP/%d%.%d$") then return 400 end
	if not method then error(("invalid HTTP request line %q"):format((lines[1] or ""):sub(1, 80)), 0) end
	if version < 1 or version > 1.1 then return 505 end
	local header = core.parse_fields(lines, 2, {}, strict)
	if not header or strict and (type(header.host) == "table" or version > 1 and not header.host) then return 400 end
	return 200, { method = method, url = url, version = version, header = header, rest = rest }
end

---@param header table?
---@param name string in lower case
---@return any
function internal.field(header, name)
	for key, value in pairs(header or {}) do
		if tostring(key):lower() == name then return value end
	end
end

---@param reader http.Reader
---@return integer status
---@return http.Header
local function response_head(reader)
	while true do
		local lines = reader:lines(MAX_RESPONSE_HEAD) or error(("Recv header failed: it is over %d bytes"):format(MAX_RESPONSE_HEAD), 0)
		local status = tonumber((lines[1] or ""):match "^HTTP/[%d.]+%s+(%d%d%d)%f[%D]" or "")
		local header = status and core.parse_fields(lines, 2, {})
		if not status or not header then error("Invalid HTTP response header", 0) end
		-- Others below 200 only announce the real answer.
		if status >= 200 or status == 101 then return status, header end
	end
end

---Sends a request, and reads the head of its response.
---@param link http.Transport
---@param method string
---@param host string
---@param url string
---@param received? table gets the response's header
---@param header? table
---@param content? string already in chunks, if the header says so
---@return integer status
---@return string rest
---@return http.Header
function internal.request(link, method, host, url, received, header, content)
	content = content or ""
	local own = { Host = not internal.field(header, "host") and host or nil }
	if not internal.field(header, "transfer-encoding") then own["Content-length"] = #content end
	local fields = core.format_fields(own, ":") .. core.format_fields(header, ":", "content-length")
	link.write(core.request_line(method, url) .. fields .. "\r\n" .. content)
	local reader = core.reader(link.read)
	local status, answer = response_head(reader)
	if not received then return status, reader:rest(), answer end
	-- The table may have served an earlier request.
	received["content-length"], received["transfer-encoding"] = nil, nil
	for name, value in pairs(answer) do received[name] = value end
	return status, reader:rest(), received
end

---internal.framing for a response. Raises for one that cannot be read.
---@param status integer
---@param header http.Header
---@return integer|"chunked"|"unstated"
function internal.response_framing(status, header)
	if status < 200 or status == 204 or status == 304 then return 0 end
	local framing = internal.framing(header)
	if framing == "unknown coding" then error("Unsupport transfer-encoding", 0) end
	if framing == "bad length" then error("Invalid HTTP response header: its content-length is not one number", 0) end
	return framing --[[@as integer]]
end

---Raises if the end of the input, which has come, does not show that a body without a length is whole.
---@param link http.Transport
---@param strict? boolean
function internal.check_end(link, strict)
	local failure = link.failure and link.failure(strict)
	if failure then error(require("http.sockethelper").socket_error("the response is cut short: " .. failure)) end
end

---Reads the body of a response.
---@param link http.Transport
---@param status integer
---@param rest string
---@param header http.Header
---@param strict? boolean
---@return string
function internal.response(link, status, rest, header, strict)
	local framing = internal.response_framing(status, header)
	if framing == "unstated" then
		local body = rest .. (link.readall() or "")
		internal.check_end(link, strict)
		return body
	end
	if framing == "chunked" then
		return internal.recvchunkedbody(link.read, nil, header, rest) or error("Invalid response body", 0)
	end
	if framing > internal.MAX_BODY then error("Invalid response body: it is over 1 GiB; read it with request_stream", 0) end
	return core.reader(link.read, rest):take(framing --[[@as integer]])
end

---@param link http.Transport
---@param status integer
---@param rest string
---@param header http.Header
---@return http.Stream
function internal.response_stream(link, status, rest, header)
	return require("http.stream")(link, status, rest, header, internal.response_framing(status, header))
end

return internal
