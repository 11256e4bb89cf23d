-- An HTTP/1.1 client. Each request has its own connection, and redirects are not followed.
-- Every function yields, and raises sockethelper.socket_error if the connection fails or the time is up.
local core = require "http.core"
local internal = require "http.internal"
local transport = require "http.transport"

---@class http.httpc
local httpc = {
	---Hundredths of a second, to connect and then again for the answer. A stream's body has no limit.
	---@type integer?
	timeout = nil,
	---Whether a TLS body without a length must end with close_notify, which many servers leave out.
	strict = false,
}

local uses_skynet_dns = false

---Makes names go through skynet.dns, in place of the system's resolver.
---@param server? string
---@param port? integer
function httpc.dns(server, port)
	uses_skynet_dns = true
	require("skynet.dns").server(server, port)
end

---@generic T
---@param host string
---@param converse fun(link: http.Transport, authority: string): T
---@return T
local function dial(host, converse)
	local scheme, authority = host:match "^(%a+)://(.-)/?$"
	scheme = (scheme or "http"):lower()
	if scheme ~= "http" and scheme ~= "https" then error("Invalid protocol: " .. scheme, 0) end
	local endpoint = transport.endpoint(authority or host, scheme == "https")
	local address, reason = endpoint.host, nil ---@type string?, any
	if uses_skynet_dns then address, reason = require("skynet.dns").resolve(endpoint.host) end
	if not address then error(("%s dns resolve failed msg:%s"):format(endpoint.host, reason), 0) end
	return transport.dial(endpoint, address, httpc.timeout, function(link) return converse(link, endpoint.authority) end)
end

---Sends a request, and reads the whole response. Any status is a result. Raises too for a malformed response, and a header with a
---line break.
---@param method string
---@param host string "name[:port]", with or without "http://" or "https://"
---@param url string the path and the query
---@param received? table gets the response's header
---@param header? table<string, any>
---@param content? string
---@return integer status
---@return string body
function httpc.request(method, host, url, received, header, content)
	local status, body
	dial(host, function(link, authority)
		local rest, answer
		status, rest, answer = internal.request(link, method, authority, url, received, header, content)
		body = method == "HEAD" and "" or internal.response(link, status, rest, answer, httpc.strict)
		return link
	end).close()
	return status, body
end

---httpc.request that returns once the head has come. The stream closes after its last piece.
---@param method string
---@param host string
---@param url string
---@param received? table
---@param header? table<string, any>
---@param content? string
---@return http.Stream
function httpc.request_stream(method, host, url, received, header, content)
	return dial(host, function(link, authority)
		local status, rest, answer = internal.request(link, method, authority, url, received, header, content)
		local framing = method == "HEAD" and 0 or internal.response_framing(status, answer)
		local stream = require("http.stream")(link, status, rest, answer, framing, httpc.strict)
		stream._onclose = link.close
		return stream
	end)
end

---Is httpc.request with GET.
---@param host string
---@param url string
---@param ... any as in httpc.request
---@return integer status
---@return string body
function httpc.get(host, url, ...) return httpc.request("GET", host, url, ...) end

---Is httpc.request with HEAD.
---@param host string
---@param url string
---@param ... any as in httpc.request
---@return integer status
function httpc.head(host, url, ...) return (httpc.request("HEAD", host, url, ...)) end

---Posts a form.
---@param host string
---@param url string
---@param form table<string, string|number>
---@param received? table
---@return integer status
---@return string body
function httpc.post(host, url, form, received)
	local fields = {}
	for name, value in pairs(form) do fields[#fields + 1] = core.escape(name) .. "=" .. core.escape(value) end
	local header = { ["content-type"] = "application/x-www-form-urlencoded" }
	return httpc.request("POST", host, url, received, header, table.concat(fields, "&"))
end

return httpc
