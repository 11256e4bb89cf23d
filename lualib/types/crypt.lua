---@meta skynet.crypt

---Hex, base64, and the ciphers of skynet's login protocol. Those protect nothing today, so use luanet.crypto for new work.
---@class skynet.crypt
---@field padding { iso7816_4: integer, pkcs7: integer } the modes of desencode and desdecode
local crypt = {}

---Writes bytes as hexadecimal digits in lower case.
---@param data string
---@return string
function crypt.hexencode(data) end

---Reads hexadecimal digits. Raises for an odd count, or any other character.
---@param text string
---@return string
function crypt.hexdecode(text) end

---Writes bytes as base64, with padding.
---@param data string|number
---@return string
function crypt.base64encode(data) end

---Reads base64, and skips what is outside its alphabet. Raises if the rest is malformed.
---@param text string
---@return string
function crypt.base64decode(text) end

---Returns the 20 bytes of a SHA-1 digest.
---@param text string
---@return string
function crypt.sha1(text) end

---Returns the 20 bytes of an HMAC with SHA-1.
---@param key string
---@param text string
---@return string
function crypt.hmac_sha1(key, text) end

---Combines a text by exclusive or with a key, which repeats. Raises if the key is empty.
---@param text string
---@param key string
---@return string
function crypt.xor_str(text, key) end

---Encrypts with DES in ECB mode. Raises unless the key has 8 bytes.
---@param key string
---@param text string
---@param padding? integer one of crypt.padding; iso7816_4 by default
---@return string
function crypt.desencode(key, text, padding) end

---Undoes desencode. Raises if the key's size, the text's size or the padding is wrong.
---@param key string
---@param encrypted string
---@param padding? integer
---@return string
function crypt.desdecode(key, encrypted, padding) end

---Returns 8 random bytes, not all zero.
---@return string
function crypt.randomkey() end

---Hashes a text to a key of 8 bytes.
---@param text string
---@return string
function crypt.hashkey(text) end

---Returns the key to send to the peer in a Diffie-Hellman exchange. Raises unless private is 8 bytes, not all zero.
---@param private string from randomkey
---@return string
function crypt.dhexchange(private) end

---Returns the secret that both ends of the exchange get. Raises unless each key is 8 bytes, not all zero.
---@param received string the peer's result of dhexchange
---@param private string
---@return string
function crypt.dhsecret(received, private) end

---Answers a login challenge with 8 bytes. Raises unless each argument has 8.
---@param challenge string
---@param secret string
---@return string
function crypt.hmac64(challenge, secret) end

---A variant of hmac64 that a client can build from plain MD5. Its result differs.
---@param challenge string
---@param secret string
---@return string
function crypt.hmac64_md5(challenge, secret) end

---Returns hmac64(hashkey(text), secret). Raises unless the secret has 8 bytes.
---@param secret string
---@param text string
---@return string
function crypt.hmac_hash(secret, text) end

return crypt
