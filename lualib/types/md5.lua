---@meta md5

---MD5, for clients that already use it. It protects nothing today.
---@class md5
---@field _VERSION string
local md5 = {}

---Returns the 16 bytes of a digest.
---@param text string
---@return string
function md5.sum(text) end

---Returns a digest as 32 hexadecimal digits.
---@param text string
---@return string
function md5.sumhexa(text) end

---Returns an HMAC as 32 hexadecimal digits.
---@param text string
---@param key string
---@return string
function md5.hmacmd5(text, key) end

---Combines two texts by exclusive or. Raises if their lengths differ.
---@param a string
---@param b string
---@return string
function md5.exor(a, b) end

---Encrypts with a cipher that is built on MD5. Raises for a key beyond 256 bytes, or a seed beyond 16.
---@param text string
---@param key string
---@param seed? string random by default; the result includes it
---@return string
function md5.crypt(text, key, seed) end

---Undoes md5.crypt. Raises if the text does not begin with a seed. A wrong key gives wrong bytes, and no error.
---@param encrypted string
---@param key string
---@return string
function md5.decrypt(encrypted, key) end

return md5
