---@meta sproto.core

---The Go side of sproto. Schemas and types are light userdata.
---@class sproto.core
---@field compile fun(text: string, file?: string): string
---@field newproto fun(compiled: string): lightuserdata?, string?
---@field deleteproto fun(schema: lightuserdata)
---@field dumpproto fun(schema: lightuserdata)
---@field saveproto fun(schema: lightuserdata, slot?: integer)
---@field loadproto fun(slot?: integer): lightuserdata
---@field querytype fun(schema: lightuserdata, name: string): lightuserdata?
---@field protocol fun(schema: lightuserdata, id: string|integer): tag_or_name: any, request: lightuserdata?, response: lightuserdata?
---@field default fun(type: lightuserdata): table
---@field encode fun(type: lightuserdata?, message: table?): string
---@field decode fun(type: lightuserdata?, ...: any): table, integer
---@field writepacket fun(header: lightuserdata, tag: integer?, session: any, ud: any, type: lightuserdata?, message: table?): string
---@field readpacket fun(header: lightuserdata, ...: any): tag: integer?, session: any, ud: any, body: any
local core = {}

---Squeezes the zero bytes out of an encoded message.
---@param data string|skynet.Message
---@param sz? integer
---@return string
function core.pack(data, sz) end

---Undoes pack. Zero bytes may follow the message. Raises if the data is cut short, or grows beyond 16 MiB.
---@param data string|skynet.Message
---@param sz? integer
---@return string
function core.unpack(data, sz) end

return core
