---@meta client.socket

---TCP for test clients. A call that waits keeps its service busy, other than usleep in a main chunk, which yields.
---@class client.socket
---@field connect fun(host: string, port: integer): integer raises if it fails
---@field send fun(id: integer, data: string)
---@field recv fun(id: integer): string? up to 4,096 bytes; nil if none have come, and "" once the peer has closed
---@field shutdown fun(id: integer, mode: "r"|"w"|"rw")
---@field close fun(id: integer)
---@field usleep fun(microseconds: number)
---@field readstdin fun(): string? the next line, if one has been typed
local socket = {}

return socket
