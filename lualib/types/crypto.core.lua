---@meta luanet.crypto.core

---@alias crypto.Hash "sha224"|"sha256"|"sha384"|"sha512"|"sha1"|"md5"|string
---"ed25519", "rsa-sha1", or one of "rsa", "rsa-pss", "ecdsa" and "ecdsa-raw" with "-sha256", "-sha384" or "-sha512".
---@alias crypto.Scheme string

---A public or private key. It stays in its service: send its pem() to another.
---@class crypto.Key
---@field kind fun(self: crypto.Key): string such as "rsa-2048", "p-256" or "ed25519"
---@field public public fun(self: crypto.Key): crypto.Key
---@field pem fun(self: crypto.Key): string PKCS #8 for a private key, and PKIX for a public one
---@field jwk fun(self: crypto.Key): string JSON, with the secret parts of a private key

---Texts, keys, digests and signatures are raw bytes.
---@class luanet.crypto
---@field new_json any is taken away by luanet.crypto, which alone needs it
local crypto = {}

---@param hash crypto.Hash
---@param text string
---@return string
function crypto.hash(hash, text) end

---@param hash crypto.Hash
---@param key string
---@param text string
---@return string
function crypto.hmac(hash, key, text) end

---@param size integer
---@return string # from the system's secure generator
function crypto.random(size) end

---Compares in a time that depends only on the lengths.
---@param a string
---@param b string
---@return boolean
function crypto.equal(a, b) end

---@param data string
---@return string # without padding
function crypto.base64url_encode(data) end

---@param text string with or without padding
---@return string? data
---@return string? err
function crypto.base64url_decode(text) end

---@param key string 16, 24 or 32 bytes
---@param nonce string 12 bytes as a rule; never use one twice with a key
---@param text string
---@param associated? string is authenticated, but not encrypted or included
---@return string # the encrypted text, then a tag of 16 bytes
function crypto.aes_gcm_encrypt(key, nonce, text, associated) end

---@param key string
---@param nonce string
---@param sealed string
---@param associated? string
---@return string? text
---@return string? err
function crypto.aes_gcm_decrypt(key, nonce, sealed, associated) end

---Pads as PKCS #7 says. CBC does not show whether a text was changed.
---@param key string 16, 24 or 32 bytes
---@param iv string 16 random bytes
---@param text string
---@return string
function crypto.aes_cbc_encrypt(key, iv, text) end

---@param key string
---@param iv string
---@param encrypted string
---@return string? text
---@return string? err never pass it on to the sender, who could decrypt by trial
function crypto.aes_cbc_decrypt(key, iv, encrypted) end

---@param text string a JWK, or a key or certificate as PEM, DER or base64. A certificate is not checked
---@return crypto.Key? key
---@return string? err
function crypto.key(text) end

---Yields.
---@param kind "ed25519"|"p-256"|"p-384"|"p-521"|"rsa-2048"|"rsa-3072"|"rsa-4096"
---@return crypto.Key
function crypto.generate_key(kind) end

---Returns the key of a chain's first certificate, if the chain leads to a root. Revocation is not checked. Yields.
---@param chain string[]? as in a token's x5c
---@param roots string the certificates to trust
---@param extension? string an OID that the first certificate must have
---@param time? number when the certificates must be valid, in seconds since 1970; by default now
---@return crypto.Key? key
---@return string? err
function crypto.certified_key(chain, roots, extension, time) end

---Yields.
---@param scheme crypto.Scheme
---@param key crypto.Key
---@param text string
---@return string signature
function crypto.sign(scheme, key, text) end

---Yields.
---@param scheme crypto.Scheme
---@param key crypto.Key
---@param text string
---@param signature string
---@return boolean good
---@return string? err
function crypto.verify(scheme, key, text, signature) end

---Argon2id with a random salt. Yields.
---@param password string
---@param memory? integer KiB; 19456 by default
---@param passes? integer 2 by default
---@return string # text to store, which holds the cost and the salt
function crypto.hash_password(password, memory, passes) end

---Yields. Raises if the stored text is damaged.
---@param password string
---@param stored string Argon2id or bcrypt
---@return boolean good
---@return string? err
function crypto.verify_password(password, stored) end

---Yields.
---@param hash crypto.Hash
---@param password string
---@param salt string
---@param iterations integer
---@param size integer bytes to return
---@return string
function crypto.pbkdf2(hash, password, salt, iterations, size) end

return crypto
