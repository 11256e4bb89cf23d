---@meta skynet.socket.base

---TCP and UDP sockets that a task can wait on. One task at a time may read an id, in the service that started it:
---any other read raises.
---@class skynet.socket
local socket = {}

---Yields until size bytes have come, or any if there is no size.
---@param id integer
---@param size? integer
---@return string|false data false if the input ended first
---@return string? rest what was left then
function socket.read(id, size) end

---Yields until a whole line has come, and returns it without the separator.
---@param id integer
---@param separator? string "\n" by default
---@return string|false line false if the input ended first
---@return string? rest what was left then
function socket.readline(id, separator) end

---Yields until the input ends.
---@param id integer
---@return string|false # false if it had ended, with nothing left
function socket.readall(id) end

---Yields until more input comes, and leaves it unread.
---@param id integer
---@return boolean # false if the input has ended
function socket.block(id) end

---Queues data whole, and never waits. Any service may write to any id.
---@param id integer
---@param data string|string[]|skynet.Message
---@param size? integer of a message
---@return boolean # false if the id is not writable
function socket.write(id, data, size) end

---socket.write for data that later writes may overtake.
---@param id integer
---@param data string|string[]|skynet.Message
---@param size? integer
---@return boolean
function socket.lwrite(id, data, size) end

---Reads the length before a packet. Raises for another number of bytes.
---@param bytes string one to four
---@return integer # their big-endian value
function socket.header(bytes) end

---Sends a datagram. Raises if the address is not a sender's.
---@param id integer a UDP socket
---@param to string a sender that a UDP callback was given
---@param data string|string[]
---@return boolean
function socket.sendto(id, to, data) end

---Takes apart the sender that a UDP callback was given. Raises for any other text.
---@param sender string
---@return string address
---@return integer port
function socket.udp_address(sender) end

---Holds input back until a read has to wait.
---@param id integer
function socket.pause(id) end

---Closes the connection when more input than this is unread, unless socket.read is waiting for it.
---@param id integer
---@param bytes integer?
function socket.limit(id, bytes) end

---Ends the connection at once and drops what is queued. socket.close must still follow.
---@param id integer
function socket.shutdown(id) end

---Closes an id that this service has not started. Raises if it has.
---@param id integer
function socket.close_fd(id) end

---Says whether an id is closed, or another service's.
---@param id integer?
---@return boolean # true unless this service holds the id
function socket.invalid(id) end

---Says whether the peer has stopped sending.
---@param id integer
---@return boolean? # whether the input has ended; nil unless this service holds the id
function socket.disconnected(id) end

---@class skynet.SocketInfo
---@field id integer
---@field address integer the owner
---@field type "LISTEN"|"TCP"|"UDP"|"BIND"|"CLOSING"
---@field sock? string a listener's address
---@field accept? integer
---@field peer? string
---@field read? integer bytes, as are write and wbuffer
---@field write? integer
---@field wbuffer? integer
---@field rtime integer in skynet.now's ticks, as is wtime
---@field wtime? integer
---@field reading? boolean
---@field writing? boolean

---Describes the sockets.
---@return skynet.SocketInfo[] # every socket of the node
function socket.netstat() end

---Asks the system's resolver. The service handles nothing else meanwhile. Raises if there is no answer.
---@param name string
---@return string[]
function socket.resolve(name) end

-- The rest is for lualib alone. These hold a new id, whose answer _opened waits for.

---@type fun(host: string, port: integer?): integer
socket._connect = nil
---@type fun(host: string?, port: integer?): integer
socket._udp = nil
---@type fun(host: string, port: integer?): integer
socket._listen = nil
---@type fun(host: string, port: integer?): integer
socket._udp_listen = nil
---@type fun(host: string, port: integer?): integer
socket._udp_dial = nil
---@type fun(descriptor: integer): integer
socket._bind = nil
---@type fun(id: integer, listens: any)
socket._start = nil
---@type fun(id: integer): ok: boolean, address_or_reason: string, port: integer
socket._opened = nil
---@type fun(id: integer, host: string, port: integer?)
socket._udp_connect = nil
---@type fun(id: integer)
socket._close = nil
---@type fun(id: integer)
socket._abandon = nil
---Says whether an orderly stop waits for the id's reads.
---@type fun(id: integer, awaited: boolean)
socket._expect = nil

---Puts text back in front of the input.
---@type fun(id: integer, text: string)
socket._unread = nil

---Why the input ended, unless it has not, or ended in order.
---@type fun(id: integer): string?
socket._failure = nil
---@type fun(msg: skynet.Message, sz: integer): ...
socket._unpack = nil
---@type fun()
socket._intercept = nil
---@type fun(): integer, integer, integer, integer
socket._kinds = nil

return socket
