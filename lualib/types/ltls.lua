---@meta ltls.c

---@class tls.Context
---@field set_cert fun(self: tls.Context, certfile: string, keyfile: string) loads this end's PEM files. Raises if that fails
---@field set_ca fun(self: tls.Context, cafile: string) trusts these certificates beside the system's. Raises if they do not load
---@field set_verify fun(self: tls.Context, verify: boolean) sets whether a client checks the server's certificate
---@field set_ciphers fun(self: tls.Context, ciphers: string) has no effect

---One end of one connection. It turns bytes into bytes, and knows no socket.
---@class tls.Session
---@field set_ext_host_name fun(self: tls.Session, name: string) names the host that a client asks for and checks
---@field handshake fun(self: tls.Session, input: string?): string? takes what came, and returns what to send. Raises if it fails
---@field finished fun(self: tls.Session): boolean says whether the handshake is over
---Decrypts what came, and returns the bytes that take can give, and whether the peer has closed. Raises for damaged input.
---@field feed fun(self: tls.Session, input: string?): ready: integer, ended: boolean
---@field take fun(self: tls.Session, size: integer?): string returns decrypted bytes, by default all
---@field read fun(self: tls.Session, input: string?): string is feed and then take
---@field write fun(self: tls.Session, text: string?): string encrypts, and returns what to send
---@field close fun(self: tls.Session) frees the session

---TLS without sockets. http.tlshelper joins it to one.
---@class ltls
---@field newctx fun(): tls.Context makes a context that knows nothing of the node's settings
---Makes one end of a connection. A client needs the host's name. Raises for another role.
---@field newtls fun(role: "client"|"server", context: tls.Context, hostname: string?): tls.Session
local ltls = {}

return ltls
