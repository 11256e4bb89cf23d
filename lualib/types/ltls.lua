---@meta ltls.c

---@class tls.Context
---@field set_cert fun(self: tls.Context, certfile: string, keyfile: string) PEM files
---@field set_ca fun(self: tls.Context, cafile: string) trusts these certificates beside the system's
---@field set_verify fun(self: tls.Context, verify: boolean)
---@field set_ciphers fun(self: tls.Context, ciphers: string) has no effect

---One end of one connection. It turns bytes into bytes, and knows no socket.
---@class tls.Session
---@field set_ext_host_name fun(self: tls.Session, name: string)
---@field handshake fun(self: tls.Session, input: string?): string? returns what to send; raises if it fails
---@field finished fun(self: tls.Session): boolean
---@field feed fun(self: tls.Session, input: string?): ready: integer, ended: boolean
---@field take fun(self: tls.Session, size: integer?): string
---@field read fun(self: tls.Session, input: string?): string feed and take
---@field write fun(self: tls.Session, text: string?): string returns what to send
---@field close fun(self: tls.Session)

---@class ltls
---@field newctx fun(): tls.Context
---@field newtls fun(role: "client"|"server", context: tls.Context, hostname: string?): tls.Session
local ltls = {}

return ltls
