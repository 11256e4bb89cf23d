---@meta lkcp

---One end of a KCP conversation. Times are milliseconds on any clock, and windows count segments of 1,376 bytes.
---@class lkcp.Session
---Queues a message, and returns 0, or -2 if it is too large. Raises if the peer has yet to take 64 MiB.
---@field lkcp_send fun(self: lkcp.Session, message: string): integer
---@field lkcp_recv fun(self: lkcp.Session): size: integer, message: string? takes the next message. The size is negative if none is ready
---Takes in a datagram from the peer, and returns 0, or less if it is foreign or damaged.
---@field lkcp_input fun(self: lkcp.Session, datagram: string): integer
---@field lkcp_update fun(self: lkcp.Session, now: integer) sets the time, and flushes once in each interval
---@field lkcp_check fun(self: lkcp.Session, now: integer): integer says when to update next
---@field lkcp_flush fun(self: lkcp.Session) sends what is due. It does nothing before the first update
---@field lkcp_wndsize fun(self: lkcp.Session, send: integer, receive: integer) sets the windows, which are 32 at first
---Trades bandwidth for delay. 1, 10, 2, 1 is the fastest in common use: it resends a segment once two later ones are acknowledged.
---@field lkcp_nodelay fun(self: lkcp.Session, nodelay: integer, interval: integer, resend: integer, no_congestion: integer): integer

---KCP, which carries messages over UDP, whole and in order.
---@class lkcp
local lkcp = {}

---Makes one end of a conversation.
---@param conversation integer the same at both ends
---@param output fun(datagram: string) is called by update and flush, and may yield
---@return lkcp.Session
function lkcp.lkcp_create(conversation, output) end

return lkcp
