---@meta client.socket

---TCP for test clients. A call that waits keeps its service busy, so servers use skynet.socket.
---@class client.socket
---@field connect fun(host: string, port: integer): integer connects, and returns an id. Raises if it fails
---@field send fun(id: integer, data: string) writes all of the data. Raises if the connection is broken
---Returns up to 4,096 bytes without waiting: nil if none have come, and "" once the peer has closed. Raises if the connection is broken.
---@field recv fun(id: integer): string?
---@field shutdown fun(id: integer, mode: "r"|"w"|"rw") ends reading, writing or both. Raises for another mode
---@field close fun(id: integer) closes the connection
---@field usleep fun(microseconds: number) waits. In a main chunk it yields
---@field readstdin fun(): string? returns the next line, if one has been typed
local client = {}

return client
