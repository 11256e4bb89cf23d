---@meta bson

---Encoded BSON. tostring gives its bytes, and # their count.
---@class bson.Document
---@field [string] any after makeindex, a field may be assigned
---@field decode fun(self: bson.Document): table reads the document into a table. Raises if it is damaged
---Lets you assign to the top-level numbers, booleans, object ids, dates and timestamps in place, and returns the document.
---Assigning raises for any other key, and for a value of another type.
---@field makeindex fun(self: bson.Document): bson.Document

---MongoDB's format. A value that Lua has no type for is a tagged string, which bson.type takes apart.
---@class bson
---@field null string BSON's null
---@field minkey string sorts before all values
---@field maxkey string sorts after all values
local bson = {}

---Encodes a table. Raises for a key or a value that BSON cannot hold, such as a function, or a string that is not UTF-8.
---@param document table
---@return bson.Document
function bson.encode(document) end

---Encodes a document whose keys keep their order. Raises as encode does, and if the last key has no value.
---@param ... any keys and values in turn
---@return bson.Document
function bson.encode_order(...) end

---Reads a document into a table. Raises if it is damaged, with the position.
---@param data bson.Document|string|lightuserdata
---@return table
function bson.decode(data) end

---Returns a document's bytes as a message, which another service can decode.
---@param document bson.Document|lightuserdata
---@return lightuserdata
function bson.to_lightuserdata(document) end

---Names the type of a value. Raises for a function, a userdata or a damaged tagged string.
---@param value any
---@return string name Lua's own, or "binary", "objectid", "date", "timestamp", "int64", "regex", "minkey", "maxkey" or "unsupported"
---@return any ... its parts, such as an object id's digits
function bson.type(value) end

---Tags bytes as binary data.
---@param bytes string
---@return string
function bson.binary(bytes) end

---Tags a time as a date.
---@param seconds integer since 1970, in 32 bits
---@return string
function bson.date(seconds) end

---Tags an integer, so that it takes 64 bits however small it is.
---@param number integer
---@return string
function bson.int64(number) end

---Makes an object id. Raises unless the text is 24 hexadecimal digits.
---@param digits? string without them, the id is a new one
---@return string
function bson.objectid(digits) end

---Tags a regular expression.
---@param pattern string
---@param options? string
---@return string
function bson.regex(pattern, options) end

---Makes one of MongoDB's timestamps.
---@param seconds integer since 1970
---@param ordinal? integer by default the next of a counter
---@return string
function bson.timestamp(seconds, ordinal) end

return bson
