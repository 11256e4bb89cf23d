---@meta skynet.base

---@alias skynet.Address integer|string a handle, ":0000002a", ".local_name" or a global name
---@alias skynet.Message lightuserdata packed bytes, which go with their size. They never change, and need no freeing
---@alias skynet.Response fun(ok: boolean|"TEST", ...: any): boolean true and the results, or false and a reason, replies once

---Services, messages and tasks. These are skynet's functions, and behave as they do there.
---@class skynet
---@field PTYPE_TEXT 0
---@field PTYPE_RESPONSE 1
---@field PTYPE_MULTICAST 2
---@field PTYPE_CLIENT 3
---@field PTYPE_SYSTEM 4
---@field PTYPE_HARBOR 5
---@field PTYPE_SOCKET 6
---@field PTYPE_ERROR 7
---@field PTYPE_QUEUE 8
---@field PTYPE_DEBUG 9
---@field PTYPE_LUA 10
---@field PTYPE_SNAX 11
---@field PTYPE_TRACE 12
---@field cache skynet.codecache the cache of compiled files
---@field _add_protocol fun(class: skynet.Protocol, name: string, id: integer)
local skynet = {}

---Runs the init functions and then start, as a task. The launch is complete when start returns. If it raises, the service ends and
---its launch fails.
---@param start fun()
function skynet.start(start) end

---Runs prepare before the start function, or in a module that a task requires, before require returns.
---@param prepare fun()
function skynet.init(prepare) end

---What skynet.start runs in its task.
---@param start fun()
function skynet.init_service(start) end

---Ends this service, and fails the calls that it has not answered. It never returns, even under pcall.
function skynet.exit() end

---Sends a message that has no reply. It never yields. Raises if the protocol is not registered, a value cannot be packed, or the
---receiver's mailbox is full.
---@param address skynet.Address
---@param protocol string|integer
---@param ... any
---@return integer? # 0, or nothing if there is no such service
function skynet.send(address, protocol, ...) end

---Sends a request and yields until its reply; the service handles other messages meanwhile, so its state may change. Raises "call
---failed" if the callee raises or ends, and "call to invalid address" if there is none. Raises "call timeout" beyond the
---call_timeout setting, and otherwise as send does.
---@param address skynet.Address
---@param protocol string|integer
---@param ... any
---@return any ...
function skynet.call(address, protocol, ...) end

---As send, for a message that is packed already.
---@param address skynet.Address
---@param protocol string|integer
---@param msg skynet.Message|string
---@param sz? integer
---@return integer?
function skynet.rawsend(address, protocol, msg, sz) end

---As call, for a message that is packed already. The reply is not unpacked.
---@param address skynet.Address
---@param protocol string|integer
---@param msg skynet.Message|string
---@param sz? integer
---@return skynet.Message msg
---@return integer sz
function skynet.rawcall(address, protocol, msg, sz) end

---Sends in the name of source, to which any reply goes. Raises as send does.
---@param address skynet.Address
---@param source integer
---@param protocol string|integer
---@param session integer
---@param msg skynet.Message|string
---@param sz? integer
---@return integer?
function skynet.redirect(address, source, protocol, session, msg, sz) end

---Replies to the message that this task serves. Raises "No session" if it has replied already, or serves none.
---@param msg? skynet.Message|string
---@param sz? integer
---@return boolean # false if nobody waits
function skynet.ret(msg, sz) end

---Replies with values. Raises as ret does, and if a value cannot be packed.
---@param ... any
---@return boolean # false if nobody waits
function skynet.retpack(...) end

---Takes this task's duty to reply, so that another can do it later. Raises as ret does. The result raises if it replies twice.
---@param pack? function defaults to skynet.pack
---@return skynet.Response
function skynet.response(pack) end

---Says that this task will not reply.
function skynet.ignoreret() end

---Says which message this task serves.
---@return integer? session of the message that this task serves, until it has replied
---@return integer? source
function skynet.context() end

---Returns a new session, for a request that you send yourself.
---@return integer # a session that is not in use
function skynet.genid() end

---Fails this service's calls to another, as if that had ended.
---@param address skynet.Address
function skynet.term(address) end

---Handles a message as if it had come from the mailbox. skynet.filter uses it.
---@param type integer
---@param msg skynet.Message|string
---@param sz integer?
---@param session integer
---@param source integer
function skynet.dispatch_message(type, msg, sz, session, source) end

---Sets what gets a send whose protocol has no handler. By default that is logged as a fault. Such a call always fails.
---@param fallback fun(session: integer, source: integer, msg: skynet.Message, sz: integer, protocol: string|integer)
---@return function previous
function skynet.dispatch_unknown_request(fallback) end

---Sets what gets a reply that no task waits for. By default that is logged as "Unknown session".
---@param fallback fun(session: integer, source: integer, msg: skynet.Message, sz: integer)
---@return function previous
function skynet.dispatch_unknown_response(fallback) end

---Serializes values as a message. Raises on a function, beyond 32 nested tables, and beyond 256 MiB. Metatables are dropped.
---@param ... any
---@return skynet.Message msg
---@return integer sz
function skynet.pack(...) end

---As pack, with the bytes as a string that can be stored.
---@param ... any
---@return string
function skynet.packstring(...) end

---Returns the values that were packed. Raises "Invalid serialize stream" for damaged bytes.
---@param msg skynet.Message|string|nil
---@param sz? integer
---@return any ...
function skynet.unpack(msg, sz) end

---Returns a message's bytes. Raises if the size is beyond them.
---@param msg skynet.Message|string
---@param sz? integer
---@return string
function skynet.tostring(msg, sz) end

---Does nothing: messages are collected like any value.
---@param msg skynet.Message|string
---@param sz? integer
function skynet.trash(msg, sz) end

---Runs body as a new task, once this one suspends or ends and before the next message.
---@param body function
---@param ... any
---@return thread
function skynet.fork(body, ...) end

---Runs body as a new task later. luanet.after gives a timer that can be cancelled.
---@param ticks integer hundredths of a second
---@param body function
---@return thread
function skynet.timeout(ticks, body) end

---Yields for a time; the service handles other messages meanwhile. Raises if another task waits on the token.
---@param ticks integer hundredths of a second
---@param token? any a key for skynet.wakeup; defaults to the running coroutine
---@return "BREAK"|nil # "BREAK" when woken early
function skynet.sleep(ticks, token) end

---Yields until the messages now in the mailbox have been handled.
function skynet.yield() end

---Yields until skynet.wakeup(token). Raises if another task waits on the token.
---@param token? any defaults to the running coroutine
function skynet.wait(token) end

---Queues the task that waits on token. It never yields.
---@param token any
---@return true? # nothing if none waits
function skynet.wakeup(token) end

---Ends a task that waits or has not started, and fails the call that it serves.
---@param thread thread|string
---@return thread? # nothing if there is no such task
function skynet.killthread(thread) end

---Returns this service's handle.
---@return integer
function skynet.self() end

---Words an address for a log.
---@param address any
---@return string # ":0000002a" for a handle
function skynet.address(address) end

---Returns the handle that a local name stands for, if any.
---@param name string begins with a dot
---@return integer?
function skynet.localname(name) end

---Says which harbor a handle belongs to, and whether that is another node's.
---@param handle integer
---@return integer harbor
---@return boolean remote
function skynet.harbor(handle) end

---Returns a setting, or what setenv stored, as a string.
---@param key string
---@return string?
function skynet.getenv(key) end

---Stores a value for all services of the node. Raises if the key has a value.
---@param key string
---@param value string|number
function skynet.setenv(key, value) end

---Logs its arguments at the info level.
---@param ... any
function skynet.error(...) end

---Limits this service's memory. Beyond the limit, this service's code raises "not enough memory".
---@param bytes number
function skynet.memlimit(bytes) end

---Returns the node's clock, which counts 100 ticks to a second.
---@return integer # ticks since skynet.starttime
function skynet.now() end

---Says when the node began.
---@return integer # the second in which the node began, counted from 1970
function skynet.starttime() end

---Returns the date.
---@return number # seconds since 1970, to a hundredth
function skynet.time() end

---Returns a fine clock, for measuring.
---@return integer # nanoseconds on a steady clock
function skynet.hpc() end

---Returns a figure of this service: messages that wait, messages handled, seconds spent in all, seconds spent on this message, or
---1 if the monitor has warned of it.
---@param what "mqlen"|"message"|"cpu"|"time"|"endless"
---@return number
function skynet.stat(what) end

---With nothing, counts the waiting tasks. A table is filled with their tracebacks;
---a session or "init" gives one traceback, and a thread its session.
---@param which? table|integer|thread|string
---@return any
function skynet.task(which) end

---Logs each step of this task, and of the calls that it makes.
---@param info? string
function skynet.trace(info) end

---Returns the tag of the trace that this task is in, if any.
---@return string|false|nil
function skynet.tracetag() end

---Logs a step of the trace with that tag.
---@param tag string
---@param event string
function skynet.tracelog(tag, event) end

---Traces the messages of a protocol as they arrive. Raises if it is not registered.
---@param protocol string|integer
---@param on? boolean true traces every message, and false none
function skynet.traceproto(protocol, on) end

---Makes skynet.task show where each timer was set.
---@param on boolean
function skynet.trace_timeout(on) end

return skynet
