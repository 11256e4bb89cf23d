---@meta pb

---@alias pb.Data string|pb.buffer|pb.slice bytes

---A set of types, with its options and hooks.
---@class pb.State
---@field setdefault fun(self: pb.State): pb.State puts this state in use, and returns the one that was

---Protocol Buffers. Each service loads types of its own, from protoc or from a compiled descriptor set.
---@class pb
local pb = {}

---Adds the types of a FileDescriptorSet. A failure changes nothing.
---@param set pb.Data
---@return boolean ok
---@return integer offset how far it read
---@return string? err
function pb.load(set) end

---As load, from a file. Returns nil and a message if the file cannot be read.
---@param path string
---@return boolean? ok
---@return integer|string offset
---@return any err
function pb.loadfile(path) end

---Encodes a message. Raises for an unknown type or enum name, a value that does not fit its field, or too deep a nesting.
---@param type string
---@param message table keys that the type lacks are ignored
---@return string
---@overload fun(type: string, message: table, into: pb.buffer): pb.buffer
function pb.encode(type, message) end

---Decodes a message. Raises for an unknown type, and for damaged data, with the offset.
---@param type string
---@param data? pb.Data
---@param into? table to fill; it gets no defaults
---@return table
function pb.decode(type, data, into) end

---As encode, with the fields as arguments, in order of number.
---@param type string
---@param ... any
---@return string
---@overload fun(type: string, into: pb.buffer, ...: any): pb.buffer
function pb.pack(type, ...) end

---As decode, with the fields as results, in order of number.
---@param type string
---@param data pb.Data
---@return any ...
function pb.unpack(type, data) end

---Forgets a field, a type, or with no argument all types.
---@param type? string
---@param field? string|integer
function pb.clear(type, field) end

---Returns the state in use. With an argument it also replaces it, and an explicit nil starts an empty one.
---@param state? pb.State
---@return pb.State
function pb.state(state) end

---Sets an option of the state in use. Raises for an unknown one. The first of each line is in force at the start.
---
---- enum_as_name, enum_as_value
---- int64_as_number, int64_as_string, int64_as_hexstring
---- auto_default_values, no_default_values, use_default_values, use_default_metatable
---- no_encode_default_values, encode_default_values
---- no_decode_default_array, decode_default_array
---- no_decode_default_message, decode_default_message
---- no_encode_order, encode_order
---- disable_hooks, enable_hooks
---- disable_enchooks, enable_enchooks
---@param option string
function pb.option(option) end

---Returns the table of a type's defaults, which use_default_metatable gives its messages. Raises for an unknown type.
---@param type string or "*array" or "*map", for the metatable of every decoded list or map
---@param replacement? table takes its place; an explicit nil removes it
---@return table?
function pb.defaults(type, replacement) end

---Returns a type's decode hook, which runs under the option enable_hooks. Raises for an unknown type.
---@param type string
---@param hook? fun(decoded: any): any takes its place, and may return another value; an explicit nil removes it
---@return function?
function pb.hook(type, hook) end

---As hook, for a value that is about to be encoded, under the option enable_enchooks.
---@param type string
---@param hook? fun(value: any): any
---@return function?
function pb.encode_hook(type, hook) end

---Describes a type, or returns nothing if it is unknown.
---@param type string
---@return string? full_name
---@return string base_name
---@return "message"|"enum"|"map" kind
function pb.type(type) end

---Lists every type for a for loop, as pb.type describes it.
---@return fun(): string, string, string
function pb.types() end

---Describes a field, or returns nothing if it is unknown.
---@param type string
---@param field string|integer its name or number
---@return string? name
---@return integer number
---@return string type
---@return string? default
---@return "optional"|"repeated"|"packed" label
---@return string? oneof
---@return integer? oneof_index
function pb.field(type, field) end

---Lists a type's fields for a for loop, as pb.field describes them.
---@param type string
---@return fun(): string, integer, string, string?, string, string?, integer?
function pb.fields(type) end

---Returns the name for an enum's number, or the number for its name; nothing if it is unknown.
---@param type string
---@param member string|integer
---@return any
function pb.enum(type, member) end

---Translates for buffer:pack and slice:unpack: the name of a scalar or a wire type gives its format letter, and a letter the name.
---@param name string
---@return string # "!" if it is unknown, and "message" for a loaded type
---@return integer # the wire type for a name, and the type's number for a letter
function pb.typefmt(name) end

---Writes bytes as hexadecimal pairs, with spaces between them.
---@param data pb.Data
---@param first? integer as for string.sub
---@param last? integer
---@return string
function pb.tohex(data, first, last) end

---Reads hexadecimal digits, and skips all else.
---@param text pb.Data
---@param first? integer as for string.sub
---@param last? integer
---@return string
function pb.fromhex(text, first, last) end

---Returns bytes as a string.
---@param data pb.Data
---@param first? integer as for string.sub
---@param last? integer
---@return string
function pb.result(data, first, last) end

return pb
