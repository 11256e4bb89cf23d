-- TLS contexts that follow the node's settings. They are apart from tlshelper, since a project's copy of that has none.
local ltls = require "ltls.c"
local skynet = require "skynet"

local tlscontext = {}

---Makes a context. A client that uses the context checks the server's certificate, as the cafile and tls_verify settings say.
---@return tls.Context
function tlscontext.new()
	local context, cafile = ltls.newctx(), skynet.getenv "cafile"
	if cafile then context:set_ca(cafile) end
	context:set_verify(skynet.getenv "tls_verify" ~= "false")
	return context
end

---@type tls.Context?, tls.Context?
local client_context, server_context

---The context that httpc and websocket.connect use in this service.
---@return tls.Context
function tlscontext.client()
	client_context = client_context or tlscontext.new()
	return client_context
end

---The context that websocket.accept uses in this service, with the certfile and keyfile settings. Raises if they do not load.
---@return tls.Context
function tlscontext.server()
	if not server_context then
		local context = ltls.newctx()
		context:set_cert(skynet.getenv "certfile" or "./server-cert.pem", skynet.getenv "keyfile" or "./server-key.pem")
		server_context = context
	end
	return server_context
end

return tlscontext
