---@meta skynet.socketdriver

---Sockets without waiting. Answers and input come as messages of type skynet.PTYPE_SOCKET. Most services want skynet.socket.
---@class skynet.socketdriver
---@field connect fun(host: string, port: integer?): integer begins to connect, and returns the id. Raises for a bad port
---@field listen fun(host: string, port: integer?, backlog: integer?): integer binds a port, and returns the id. Raises if it cannot
---@field bind fun(descriptor: integer): integer makes a socket of a standard file. Raises outside 0 to 2
---@field start fun(id: integer) makes this service the owner, and begins or resumes the input
---@field pause fun(id: integer) holds the input back until start
---@field nodelay fun(id: integer) sets TCP_NODELAY
---@field close fun(id: integer) closes once what is queued has gone out
---@field shutdown fun(id: integer) closes at once, and drops what is queued
---@field send fun(id: integer, data: string|string[]|skynet.Message, size: integer?): boolean is socket.write
---@field lsend fun(id: integer, data: string|string[]|skynet.Message, size: integer?): boolean is socket.lwrite
---Takes a socket message apart. The kinds are 1 data, 2 connect, 3 close, 4 accept, 5 error, 6 UDP and 7 warning.
---@field unpack fun(msg: skynet.Message, sz: integer): kind: integer, id: integer, n: integer, data: any, sender: string?
---@field header fun(bytes: string): integer is socket.header
---@field info fun(): skynet.SocketInfo[] is socket.netstat
---@field resolve fun(name: string): string[] is socket.resolve
---@field udp fun(host: string?, port: integer?): integer opens a UDP socket, on any port unless one is given. Raises if it cannot
---@field udp_listen fun(host: string, port: integer?): integer opens a UDP socket on that address. Raises if it cannot
---@field udp_dial fun(host: string, port: integer?): integer opens a UDP socket whose writes go to that peer. Raises if it cannot
---@field udp_connect fun(id: integer, host: string, port: integer?) sets where writes go. Raises unless the id is a UDP socket
---@field udp_send fun(id: integer, to: string, data: string|string[]): boolean is socket.sendto
---@field udp_address fun(sender: string): string, integer is socket.udp_address
---@field buffer fun(): userdata makes a buffer for input
---@field push fun(buffer: userdata, pool: table, msg: skynet.Message, sz: integer): integer adds input, and returns the bytes held
---@field pop fun(buffer: userdata, pool: table, size: integer): string?, integer takes size bytes if it has them, and counts the rest
---@field readall fun(buffer: userdata, pool: table): string takes all that is held
---@field readline fun(buffer: userdata, pool: table?, separator: string): string|true|nil takes a line; without a pool, only looks for one
---@field clear fun(buffer: userdata, pool: table) drops all that is held
---@field str2p fun(text: string): skynet.Message, integer returns a text as a message
---@field drop fun(msg: skynet.Message, sz: integer) does nothing: messages are collected
local driver = {}

return driver
