-- A response whose body is read piece by piece.
local core = require "http.core"
local internal = require "http.internal"
local socket_error = require("http.sockethelper").socket_error

---@class http.Stream
---@field status integer
---@field header http.Header
---@field connected boolean? true until the body ends, and false if it was cut short
---@field _onclose? fun(stream: http.Stream)
---@field package next_piece? fun(): piece: string?, last: boolean?
---@overload fun(): string?, http.Stream
local Stream = {}
Stream.__index = Stream

---Closes the connection. Yields.
function Stream:close()
	local close = self._onclose
	self._onclose, self.next_piece = nil, nil
	if close then close(self) end
end

---Yields until the next piece has come. Returns nil after the last, and raises if the body is cut short.
---@return string? piece
---@return http.Stream
function Stream:padding()
	local ok, piece, last = true, nil, true ---@type boolean, any, boolean?
	if self.next_piece then ok, piece, last = pcall(self.next_piece) end
	if not ok then self.connected = false elseif last and self.connected then self.connected = nil end
	if not ok or last then self:close() end
	if not ok then error(piece, 0) end
	return piece, self
end

Stream.__call, Stream.__close = Stream.padding, Stream.close

---@param read http.Read
---@param rest string
---@param header http.Header
local function in_chunks(read, rest, header)
	local reader = core.reader(read, rest)
	return function()
		local chunk, reason = reader:chunk(internal.MAX_BODY)
		if not chunk then error("Invalid response body: " .. reason, 0) end
		if chunk == "" and not internal.read_trailer(reader, header) then error("Invalid response body: its trailer is malformed", 0) end
		return chunk, chunk == ""
	end
end

---@param read http.Read
---@param rest string
---@param left integer
local function of_length(read, rest, left)
	return function()
		local piece = (rest == "" and left > 0 and read() or rest):sub(1, left)
		rest, left = "", left - #piece
		return piece, left == 0
	end
end

---@param link http.Transport
---@param rest string
---@param strict boolean?
local function until_closed(link, rest, strict)
	return function()
		local ok, piece = true, rest
		if rest == "" then ok, piece = pcall(link.read) end
		rest = ""
		if ok then return piece, false end
		if piece ~= socket_error then error(piece, 0) end
		internal.check_end(link, strict)
		return nil, true
	end
end

---@param link http.Transport
---@param status integer
---@param rest string
---@param header http.Header
---@param framing integer|"chunked"|"unstated"
---@param strict? boolean
---@return http.Stream
return function(link, status, rest, header, framing, strict)
	local next_piece = framing == "chunked" and in_chunks(link.read, rest, header)
		or framing == "unstated" and until_closed(link, rest, strict)
		or of_length(link.read, rest, framing --[[@as integer]])
	return setmetatable({ status = status, header = header, connected = true, next_piece = next_piece }, Stream --[[@as table]])
end
