---@meta zlib

---Without input it finishes the stream. The counts are of bytes since the stream began.
---@alias zlib.Deflate fun(input?: string, flush?: "none"|"sync"|"full"|"finish"): string, boolean, integer, integer
---Returns the output, whether the stream has ended, and the bytes in and out so far. Raises on bad input.
---@alias zlib.Inflate fun(input?: string): string, boolean, integer, integer
---Adds a text, or all that another checksum has had. Returns the sum and the bytes so far, as whole floats.
---@alias zlib.Checksum fun(input?: string|function): number, number

---Compression and checksums. A stream is a function that takes each part in turn.
---@class zlib
---@field NO_COMPRESSION integer
---@field BEST_SPEED integer
---@field BEST_COMPRESSION integer
---@field DEFAULT_COMPRESSION integer
local zlib = {}

---Makes a stream that compresses. Raises for a level or a window out of range.
---@param level? integer 0 to 9; 6 by default
---@param window? integer 9 to 15 bits; add 16 for gzip, or negate it for no wrapper. 15 by default
---@return zlib.Deflate
function zlib.deflate(level, window) end

---Makes a stream that decompresses. The stream raises for damaged data, and TooLarge beyond the limit.
---@param window? integer as for deflate; by default it reads zlib or gzip
---@param limit? integer the most bytes that the stream may inflate to
---@return zlib.Inflate
function zlib.inflate(window, limit) end

---Compresses a whole text.
---@param text string
---@param level? integer
---@param method? 8
---@param window? integer
---@return string? data nil if an argument is out of range
---@return number status zlib's
function zlib.compress(text, level, method, window) end

---Undoes compress. Raises for damaged data, and beyond the limit.
---@param data string a whole stream
---@param window? integer 15 by default
---@param limit? integer
---@return string
function zlib.decompress(data, window, limit) end

---Makes a running CRC-32, or adds a text to a sum.
---@return zlib.Checksum
---@overload fun(sum: integer, text: string): number
function zlib.crc32() end

---Makes a running Adler-32, or adds a text to a sum.
---@return zlib.Checksum
---@overload fun(sum: integer, text: string): number
function zlib.adler32() end

---Returns the version of zlib that the module stands for.
---@return number major
---@return number minor
---@return number patch
function zlib.version() end

return zlib
