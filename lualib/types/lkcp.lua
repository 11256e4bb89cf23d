---@meta lkcp

---One end of a KCP conversation. Times are milliseconds on any clock, and windows count segments of 1,376 bytes.
---@class lkcp.Session
---@field lkcp_send fun(self: lkcp.Session, message: string): integer 0, or -2 if the message is too large
---@field lkcp_recv fun(self: lkcp.Session): size: integer, message: string? the size is negative if no message is ready
---@field lkcp_input fun(self: lkcp.Session, datagram: string): integer 0, or negative if it is foreign or damaged
---@field lkcp_update fun(self: lkcp.Session, now: integer) sets the time, and flushes once in each interval
---@field lkcp_check fun(self: lkcp.Session, now: integer): integer when to update next
---@field lkcp_flush fun(self: lkcp.Session) does nothing before the first update
---@field lkcp_wndsize fun(self: lkcp.Session, send: integer, receive: integer) both are 32 at first
---@field lkcp_nodelay fun(self: lkcp.Session, nodelay: integer, interval: integer, resend: integer, no_congestion: integer): integer

local lkcp = {}

---@param conversation integer the same at both ends
---@param output fun(datagram: string) is called by update and flush, and may yield
---@return lkcp.Session
function lkcp.lkcp_create(conversation, output) end

return lkcp
