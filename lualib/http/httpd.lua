-- The server's side of HTTP/1.1, over any read and write functions.
local core = require "http.core"
local internal = require "http.internal"
local leftover = require "http.leftover"

---@class http.httpd
local httpd = {
	---Whether to follow RFC 9112 also where a program made for skynet may count on less. docs/network.md lists the cases.
	strict = false,
}

local SENDS_CONTENT <const> = { POST = true, PUT = true, PATCH = true }

---A request without a length has no body. But skynet takes what came with the head for one, and handwritten
---clients count on that, so it stays the body unless it reads as the next request.
---@param head http.RequestHead
---@return boolean
local function has_unstated_body(head)
	local rest = head.rest
	if httpd.strict or head.header.upgrade or rest:find "^\r?\n?%u+ %S+ HTTP/1%.%d\r\n" then return false end
	return SENDS_CONTENT[head.method] or not (rest:find "^%u*$" or rest:find "^%u+ [^\n]*$")
end

---@param reader http.Reader
---@param head http.RequestHead
---@param limit integer
---@return string|integer # the body, or the status to refuse it with
local function read_body(reader, head, limit)
	local header = head.header
	local framing, coded = internal.framing(header), header["transfer-encoding"]
	if httpd.strict and coded and (header["content-length"] or head.version < 1.1) then return 400 end
	if framing == "unknown coding" or httpd.strict and coded and framing ~= "chunked" then return 501 end
	if framing == "bad length" then return 400 end
	if framing == "unstated" then return has_unstated_body(head) and reader:rest() or "" end
	if framing ~= "chunked" then return framing <= limit and reader:take(framing --[[@as integer]]) or 413 end
	local has_both = header["content-length"]
	local body, reason = reader:chunks(limit)
	if not body or not internal.read_trailer(reader, header) then
		return httpd.strict and reason ~= "it is over the size limit" and 400 or 413
	end
	-- A proxy may have gone by the length, and so not have seen what follows as a request.
	if has_both then reader:rest() end
	return body
end

---@param read http.Read
---@param limit integer?
local function read_request(read, limit)
	local status, head = internal.request_head(read, httpd.strict)
	if not head then return status end
	local reader = core.reader(read, head.rest)
	local body = read_body(reader, head, math.min(limit or internal.MAX_BODY, internal.MAX_BODY))
	if type(body) ~= "string" then return body end
	leftover.give_back(read, reader:rest())
	return 200, head.url, head.method, head.header, body
end

---Reads one request, and leaves what follows it for the next call. Yields, and never raises.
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

---@param status integer
---@return boolean
local function never_has_body(status) return status >= 100 and status < 200 or status == 204 or status == 304 end

---Returns the line that says where the body ends, or nil if the caller's header is to say that.
---@param status integer
---@param body string|function|nil
---@param header table?
---@param method string?
---@return string?
local function framing_line(status, body, header, method)
	if never_has_body(status) then return status ~= 304 and "" or nil end
	if type(body) == "function" then return "transfer-encoding: chunked\r\n" end
	if body == nil and (method == "HEAD" or not httpd.strict) then return nil end
	-- An answer to HEAD states the length of a body that it does not have.
	local may_state = body == nil or body == "" and (method == "HEAD" or httpd.strict and not method)
	if may_state and (internal.field(header, "content-length") or internal.field(header, "transfer-encoding")) then return nil end
	return "content-length: " .. #(body or "") .. "\r\n"
end

---Nothing is written until the whole head is known to be good.
---@param write http.Write
---@param status integer
---@param body string|(fun(): string?)|nil
---@param header table?
---@param method string?
local function write_response(write, status, body, header, method)
	if body ~= nil and type(body) ~= "string" and type(body) ~= "function" then
		error("the body must be a string, a function or nil, not a " .. type(body), 0)
	end
	local head = core.status_line(status)
	status = tonumber(status) --[[@as integer]]
	local line = framing_line(status, body, header, method)
	if line then
		head = head .. core.format_fields(header, ": ", "content-length", "transfer-encoding") .. line .. "\r\n"
	else
		head = head .. core.format_fields(header, ": ") .. "\r\n"
	end
	if body == nil or method == "HEAD" or never_has_body(status) then return write(head) end
	if type(body) == "string" then return write(head .. body) end
	write(head)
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
---@param method? string the request's; for HEAD, the body is measured and not sent
---@return boolean ok
---@return any? error
function httpd.write_response(write, status, body, header, method)
	local ok, cause = pcall(write_response, write, status, body, header, method)
	if ok then return true end
	return false, cause
end

return httpd
