---@meta cjson

---@alias cjson.Switch boolean|"on"|"off" nil leaves a setting as it is

---JSON. Each setting belongs to one copy of the module, and its function returns the value that is then in force.
---@class cjson
---@field null lightuserdata JSON's null
---@field empty_array lightuserdata is encoded as []
---@field array_mt table a table with this metatable is encoded as an array
---@field empty_array_mt table an empty table with this metatable is encoded as []
---@field _NAME string
---@field _VERSION string
local cjson = {}

---Writes a value as JSON. A table whose keys are all positive integers is an array. Raises "Cannot serialise" for a function,
---a key that is no string or number, NaN or an infinity, a very sparse array, or too deep a nesting.
---@param value any
---@return string
function cjson.encode(value) end

---Reads JSON. Raises if the text is malformed or nested too deeply, with the position.
---@param text string
---@return any # null is cjson.null
function cjson.decode(text) end

---Returns another copy of the module, with the default settings.
---@return cjson
function cjson.new() end

---Sets how deeply encode nests. Raises below 1.
---@param depth? integer 1000 at first
---@return integer
function cjson.encode_max_depth(depth) end

---Sets how deeply decode nests. Raises below 1.
---@param depth? integer 1000 at first
---@return integer
function cjson.decode_max_depth(depth) end

---Sets the significant digits of a float. Raises outside 1 to 16.
---@param digits? integer 14 at first
---@return integer
function cjson.encode_number_precision(digits) end

---Sets what encode does with an array whose highest index is above both safe and ratio times its count of values.
---@param convert? cjson.Switch write it as an object, instead of raising; off at first
---@param ratio? integer 2 at first; 0 allows any holes
---@param safe? integer 10 at first
---@return boolean convert
---@return integer ratio
---@return integer safe
function cjson.encode_sparse_array(convert, ratio, safe) end

---Sets whether encode writes NaN and the infinities, which JSON lacks, instead of raising.
---@param setting? cjson.Switch|"null" off at first; "null" writes null for them
---@return boolean|"null"
function cjson.encode_invalid_numbers(setting) end

---Makes encode put each value on a line of its own.
---@param indent? string for each level; "", as at first, writes one line
---@return string
function cjson.encode_indent(indent) end

---Sets whether an empty table is {} instead of [].
---@param setting? cjson.Switch on at first
---@return boolean
function cjson.encode_empty_table_as_object(setting) end

---The opposite of encode_empty_table_as_object.
---@param setting? cjson.Switch off at first
---@return boolean
function cjson.encode_empty_table_as_array(setting) end

---Sets whether a slash is written with a backslash before it.
---@param setting? cjson.Switch on at first
---@return boolean
function cjson.encode_escape_forward_slash(setting) end

---Sets whether encode leaves out values such as functions, instead of raising.
---@param setting? cjson.Switch off at first
---@return boolean
function cjson.encode_skip_unsupported_value_types(setting) end

---Is accepted, and has no effect.
---@param setting? cjson.Switch
---@return boolean
function cjson.encode_keep_buffer(setting) end

---Sets whether decode reads NaN, the infinities and hexadecimal numbers.
---@param setting? cjson.Switch on at first
---@return boolean
function cjson.decode_invalid_numbers(setting) end

---Sets whether decode gives each array the metatable array_mt, so that an empty one is encoded as [] again.
---@param setting? cjson.Switch off at first
---@return boolean
function cjson.decode_array_with_array_mt(setting) end

---Sets whether decode skips comments in the style of C.
---@param setting? cjson.Switch off at first
---@return boolean
function cjson.decode_allow_comment(setting) end

return cjson
