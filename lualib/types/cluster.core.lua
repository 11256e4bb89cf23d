---@meta cluster.core

local core = {}

---Calls a service of another node, and yields until it replies. Raises "call failed" with the node and the cause.
---@param node string
---@param address string|integer a handle, "@name" from cluster.register, or any name of that node
---@param ... any
---@return any ...
function core.call(node, address, ...) end

---Queues a message for a service of another node, and returns. Raises only if it is too large or the link is full.
---@param node string
---@param address string|integer
---@param ... any
function core.send(node, address, ...) end

---@param node string
---@param address string|integer 0 asks for the handle of the packed name
---@param msg skynet.Message|string
---@param sz? integer
---@return skynet.Message msg
---@return integer sz
function core.rawcall(node, address, msg, sz) end

---@param node string
---@param address string|integer
---@param msg skynet.Message|string
---@param sz? integer
function core.rawsend(node, address, msg, sz) end

---Returns the handle that a service has on another node. Yields. Raises if no service of that node has registered the name.
---@param node string
---@param name string without the @
---@return integer
function core.query(node, name) end

---@param node string
---@param address string|integer
---@return integer
function core.proxy(node, address) end

---@param address string "host:port"
---@param max_links? integer
---@return string ip
---@return integer port
function core.listen(address, max_links) end

---@param addresses table<string, string> "" switches a node off
---@param nowaiting any nil leaves it as it is
---@param is_seed? boolean only the node's first seed is applied
---@return string? problem
function core.reload(addresses, nowaiting, is_seed) end

---@return boolean
function core.seeded() end

---Lets other nodes reach a service as "@name", in place of any name that it had. Raises if a living service has the name.
---@param name string
---@param handle? integer defaults to this service
function core.register(name, handle) end

---Frees a name that register gave.
---@param name string
function core.unregister(name) end

---@param name string
---@return integer?
function core.registered(name) end

---@return string? # the setting cluster.name
function core.name() end

---@return table<string, string>
function core.nodes() end

---@param callback fun(event: "join"|"leave", name: string, address: string)
---@return integer id
function core.watch(callback) end

---@param id integer
---@return boolean
function core.unwatch(id) end

---@return boolean # whether the node has a harbor id and etcd, which the functions below need
function core.has_harbors() end

---Gives a service a global name now, or once that is free. A name that begins with a dot only elects one claimant.
---@param name string
---@param handle integer?
---@param standby? boolean keeps a taken name out of the log
function core.claim(name, handle, standby) end

---@param name string
---@return integer owner
function core.await_name(name) end

---@param id integer
function core.await_up(id) end

---@param id integer
function core.await_down(id) end

function core.await_etcd_lost() end

return core
