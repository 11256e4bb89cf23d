---@meta http.core

---Cuts the parts of a message from what a read function gives. A method yields when that does.
---@class http.Reader
---@field lines fun(self: http.Reader, limit: integer): string[]? those before the next empty one; nil beyond limit bytes
---@field take fun(self: http.Reader, size: integer): string
---@field rest fun(self: http.Reader): string what was read and not used
---@field chunk fun(self: http.Reader, limit: integer): chunk: string?, reason: string? "" is the last
---@field chunks fun(self: http.Reader, limit: integer): body: string?, reason: string?

---next returns a kind and a payload, nil if it needs more input, or false, a reason and a close code if the peer broke the protocol.
---@class http.FrameDecoder
---@field next fun(self: http.FrameDecoder, input: string?): kind: string|false|nil, payload: string, code: integer

---@class http.core
---@field reader fun(read: http.Read, rest: string?): http.Reader
---@field parse_fields fun(lines: string[], from: integer, header: table, strict: boolean?): http.Header? nil if a line is malformed
---@field parse_request_line fun(line: string): method: string?, target: string, version: number
---@field format_fields fun(header: table?, separator: string, ...: string): string leaves out the names that follow
---@field request_line fun(method: string, target: string): string
---@field status_line fun(status: integer): string
---@field split_target fun(target: string): string, string
---@field parse_query fun(query: string): table<string, string|string[]>
---@field escape fun(text: string|number): string
---@field decoder fun(limit: integer, rest: string?, strict: boolean?, from_client: boolean?): http.FrameDecoder
---@field frame fun(kind: string, payload: string?, key: integer|true|nil): string true picks a random key
---@field handshake_key fun(): string
---@field handshake_answer fun(key: any): string? nil if it is no key
local core = {}

return core
