-- The server's side of HTTP/1.1, over any read and write functions.
local core = require "http.core"
local internal = require "http.internal"

local httpd = {}

---@param read http.Read
---@param limit integer?
local function read_request(read, limit)
	local status, head = internal.request_head(read)
	if not head then return status end
	local framing = internal.framing(head.header)
	local body = head.rest ---@type string|false|nil
	limit = math.min(limit or internal.MAX_BODY, internal.MAX_BODY)
	if framing == "unknown coding" then return 501 end
	if framing == "bad length" then return 400 end
	if framing == "chunked" then
		body = internal.recvchunkedbody(read, limit, head.header, head.rest)
	elseif framing ~= "unstated" then
		body = framing <= limit and core.reader(read, head.rest):take(framing --[[@as integer]])
	end
	if not body then return 413 end
	return 200, head.url, head.method, head.header, body
end

---Reads one request. Yields, and never raises.
---@param read http.Read
---@param limit? integer bytes of the body
---@return integer? status 200, or the one to refuse the request with; nil if it could not be read
---@return any url or the error, if status is nil
---@return any method a string, if status is 200
---@return any header an http.Header then
---@return any body a string then
function httpd.read_request(read, limit)
	local ok, status, url, method, header, body = pcall(read_request, read, limit)
	if not ok then return nil, status end
	return status, url, method, header, body
end

---Nothing is written until the whole head is known to be good.
---@param write http.Write
---@param status integer
---@param body string|(fun(): string?)|nil
---@param header table?
local function write_response(write, status, body, header)
	local head = core.status_line(status)
	if body == nil then return write(head .. core.format_fields(header, ": ") .. "\r\n") end
	head = head .. core.format_fields(header, ": ", "content-length", "transfer-encoding")
	if type(body) == "string" then return write(head .. "content-length: " .. #body .. "\r\n\r\n" .. body) end
	if type(body) ~= "function" then error("the body must be a string, a function or nil, not a " .. type(body), 0) end
	write(head .. "transfer-encoding: chunked\r\n\r\n")
	local chunk = body()
	while chunk do
		if chunk ~= "" then write(("%x\r\n"):format(#chunk) .. chunk .. "\r\n") end
		chunk = body()
	end
	write "0\r\n\r\n"
end

---Writes one response, and never raises. A header with a line break in it is refused.
---@param write http.Write
---@param status integer
---@param body? string|fun(): string? a function gives chunks until it returns nil
---@param header? table<string, any> a list gives a line for each item
---@return boolean ok
---@return any? error
function httpd.write_response(write, status, body, header)
	local ok, cause = pcall(write_response, write, status, body, header)
	if ok then return true end
	return false, cause
end

return httpd
