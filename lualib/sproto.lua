-- Skynet's schema-based message format. No function here yields; all raise on bad data.
local core = require "sproto.core"

---Skynet's message format. The module also holds the methods of a loaded schema, as in schema:encode(name, message).
---Nothing here yields. An unknown type or protocol raises, as do damaged bytes and a value that does not fit its field.
---@class sproto
---@field __cobj lightuserdata
---@field __pcache table<string|integer, sproto.Protocol> by name and by tag
local sproto = { pack = core.pack, unpack = core.unpack }
local schema_metatable = { __index = sproto }

---@class sproto.Protocol
---@field name string
---@field tag integer
---@field request? lightuserdata
---@field response? lightuserdata

---One end of a connection that carries requests and responses.
---@class sproto.Host
---@field __proto sproto the schema of the requests that arrive
---@field __package lightuserdata the type of a packet's header
---@field __session table<any, lightuserdata|true> the response type of each request not yet answered
local Host = {}
local host_metatable = { __index = Host }

---Wraps a schema that is loaded already.
---@param handle lightuserdata from sproto.core, perhaps in another service
---@return sproto
function sproto.sharenew(handle)
	return setmetatable({ __cobj = handle, __pcache = {} }, schema_metatable)
end

---Loads a compiled schema.
---@param compiled string from sprotoparser.parse
---@return sproto
function sproto.new(compiled)
	return sproto.sharenew(assert(core.newproto(compiled)))
end

---Compiles and loads a schema. Raises with the line if it is wrong.
---@param text string in the schema language
---@return sproto
function sproto.parse(text)
	return sproto.new(core.compile(text))
end

---@param schema sproto
---@param name string
---@return lightuserdata
local function type_of(schema, name)
	return core.querytype(schema.__cobj, name) or error("type not found: " .. name, 3)
end

---@param schema sproto
---@param id string|integer a name or a tag
---@return sproto.Protocol?
local function find_protocol(schema, id)
	local other, request, response = core.protocol(schema.__cobj, id)
	if not other then return nil end
	local named = type(id) == "string"
	local protocol = { name = named and id or other, tag = named and other or id, request = request, response = response }
	schema.__pcache[id], schema.__pcache[other] = protocol, protocol
	return protocol
end

---@param schema sproto
---@param id string|integer a name or a tag
---@return sproto.Protocol
local function protocol_of(schema, id)
	return schema.__pcache[id] or find_protocol(schema, id) or error(id .. " not found among the protocols", 3)
end
---Describes a protocol, by its name or its tag.
---@type fun(self: sproto, id: string|integer): sproto.Protocol
sproto.queryproto = protocol_of

---Says whether the schema has a type.
---@param name string
---@return boolean
function sproto:exist_type(name)
	return core.querytype(self.__cobj, name) ~= nil
end

---Says whether the schema has a protocol.
---@param id string|integer a name or a tag
---@return boolean
function sproto:exist_proto(id)
	return (self.__pcache[id] or find_protocol(self, id)) ~= nil
end

---Encodes a message.
---@param name string a type
---@param message table
---@return string
function sproto:encode(name, message)
	return core.encode(type_of(self, name), message)
end

---Decodes a message.
---@param name string a type
---@param ... any a string or (msg, sz), then perhaps a table to fill
---@return table message
---@return integer bytes_read
function sproto:decode(name, ...)
	return core.decode(type_of(self, name), ...)
end

---Encodes, then packs.
---@param name string a type
---@param message table
---@return string
function sproto:pencode(name, message)
	return core.pack(core.encode(type_of(self, name), message))
end

---Unpacks, then decodes.
---@param name string a type
---@param ... any a string or (msg, sz)
---@return table message
---@return integer bytes_read
function sproto:pdecode(name, ...)
	return core.decode(type_of(self, name), core.unpack(...))
end

---Encodes a protocol's request, without a header.
---@param id string|integer a protocol
---@param message? table
---@return string bytes
---@return integer tag
function sproto:request_encode(id, message)
	local protocol = protocol_of(self, id)
	return core.encode(protocol.request, message), protocol.tag
end

---Decodes a protocol's request.
---@param id string|integer a protocol
---@param ... any a string or (msg, sz)
---@return table? message
---@return string name
function sproto:request_decode(id, ...)
	local protocol = protocol_of(self, id)
	return core.decode(protocol.request, ...), protocol.name
end

---Encodes a protocol's response, without a header.
---@param id string|integer a protocol
---@param message? table
---@return string
function sproto:response_encode(id, message)
	return core.encode(protocol_of(self, id).response, message)
end

---Decodes a protocol's response.
---@param id string|integer a protocol
---@param ... any a string or (msg, sz)
---@return table? message
---@return integer? bytes_read
function sproto:response_decode(id, ...)
	return core.decode(protocol_of(self, id).response, ...)
end

local ROLES = { REQUEST = "request", RESPONSE = "response" }

---A table that has every field, at its zero.
---@param name string a type or, with a role, a protocol
---@param role? "REQUEST"|"RESPONSE"
---@return table? # nil if the protocol has no such message
function sproto:default(name, role)
	if role == nil then return core.default(type_of(self, name)) end
	local side = ROLES[role] or error(("Invalid type %s: REQUEST or RESPONSE expected"):format(role), 2)
	local message_type = protocol_of(self, name)[side]
	return message_type and core.default(message_type)
end

---Makes one end of a connection that receives this schema's requests.
---@param header? string the type with the fields `type`, `session` and perhaps `ud`; "package" by default
---@return sproto.Host
function sproto:host(header)
	header = header or "package"
	local header_type = core.querytype(self.__cobj, header) or error(("type %s not found"):format(header), 2)
	return setmetatable({ __proto = self, __package = header_type, __session = {} }, host_metatable)
end

---@param header lightuserdata
---@param protocol sproto.Protocol
---@param session any
---@return fun(response?: table, ud?: any): string
local function responder(header, protocol, session)
	return function(response, ud)
		return core.writepacket(header, nil, session, ud, protocol.response, response)
	end
end

---Reads a packet. A request gives its name, its message, a function that makes the response's packet if one is wanted, and ud. A
---response gives its session, its message and ud. Raises for a response to no request.
---@param ... any a string or (msg, sz)
---@return "REQUEST"|"RESPONSE" kind
---@return any ...
function Host:dispatch(...)
	local tag, session, ud, body = core.readpacket(self.__package, ...)
	if tag then
		local protocol = protocol_of(self.__proto, tag)
		return "REQUEST", protocol.name, core.decode(protocol.request, body), session and responder(self.__package, protocol, session), ud
	end
	if not session then error("session not found: the packet has neither a type nor a session", 2) end
	local awaited = self.__session[session] or error(("Unknown session %s"):format(session), 2)
	self.__session[session] = nil
	return "RESPONSE", session, core.decode(awaited ~= true and awaited or nil, body), ud
end

---Returns a function that makes request packets. A session marks a request that wants a response.
---@param schema sproto the other end's protocols
---@return fun(name: string|integer, request?: table, session?: any, ud?: any): string
function Host:attach(schema)
	return function(name, request, session, ud)
		local protocol = protocol_of(schema, name)
		local packet = core.writepacket(self.__package, protocol.tag, session, ud, protocol.request, request)
		if session then self.__session[session] = protocol.response or true end
		return packet
	end
end

return sproto
