---@meta pb.conv

---Converts between values and the integers that the wire holds for them. An integer may be a string, as in int64_as_string.
---@class pb.conv
---@field encode_int32 fun(value: integer|string): integer extends the sign of 32 bits to 64
---@field decode_int32 fun(bits: integer|string): integer reads the low 32 bits as signed
---@field encode_uint32 fun(value: integer|string): integer keeps the low 32 bits
---@field decode_uint32 fun(bits: integer|string): integer reads the low 32 bits as unsigned
---@field encode_sint32 fun(value: integer|string): integer applies the zigzag code of 32 bits
---@field decode_sint32 fun(bits: integer|string): integer undoes the zigzag code of 32 bits
---@field encode_sint64 fun(value: integer|string): integer applies the zigzag code of 64 bits
---@field decode_sint64 fun(bits: integer|string): integer undoes the zigzag code of 64 bits
---@field encode_float fun(value: number): integer returns the 32 bits of a float
---@field decode_float fun(bits: integer|string): number reads 32 bits as a float
---@field encode_double fun(value: number): integer returns the 64 bits of a double
---@field decode_double fun(bits: integer|string): number reads 64 bits as a double
local conv = {}

return conv
