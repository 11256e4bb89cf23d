---@meta skynet.socketdriver

---Sockets without waiting. Answers and input come as messages of type skynet.PTYPE_SOCKET.
---@class skynet.socketdriver
---@field connect fun(host: string, port: integer?): integer
---@field listen fun(host: string, port: integer?, backlog: integer?): integer raises if it cannot bind
---@field bind fun(descriptor: integer): integer
---@field start fun(id: integer) makes this service the owner, and begins or resumes the input
---@field pause fun(id: integer)
---@field nodelay fun(id: integer)
---@field close fun(id: integer)
---@field shutdown fun(id: integer)
---@field send fun(id: integer, data: string|string[]|skynet.Message, size: integer?): boolean
---@field lsend fun(id: integer, data: string|string[]|skynet.Message, size: integer?): boolean
---@field unpack fun(msg: skynet.Message, sz: integer): kind: integer, id: integer, n: integer, data: any, sender: string?
---@field header fun(bytes: string): integer
---@field info fun(): skynet.SocketInfo[]
---@field resolve fun(name: string): string[]
---@field udp fun(host: string?, port: integer?): integer
---@field udp_listen fun(host: string, port: integer?): integer
---@field udp_dial fun(host: string, port: integer?): integer
---@field udp_connect fun(id: integer, host: string, port: integer?)
---@field udp_send fun(id: integer, to: string, data: string|string[]): boolean
---@field udp_address fun(sender: string): string, integer
---@field buffer fun(): userdata
---@field push fun(buffer: userdata, pool: table, msg: skynet.Message, sz: integer): integer returns the bytes held
---@field pop fun(buffer: userdata, pool: table, size: integer): string?, integer
---@field readall fun(buffer: userdata, pool: table): string
---@field readline fun(buffer: userdata, pool: table?, separator: string): string|true|nil without a pool, only looks
---@field clear fun(buffer: userdata, pool: table)
---@field str2p fun(text: string): skynet.Message, integer
---@field drop fun(msg: skynet.Message, sz: integer) does nothing: messages are collected
local driver = {}

return driver
