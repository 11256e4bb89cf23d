---@meta luanet.crypto.core

---@alias crypto.Hash "sha224"|"sha256"|"sha384"|"sha512"|"sha1"|"md5"|string
---"ed25519", "rsa-sha1", or one of "rsa", "rsa-pss", "ecdsa" and "ecdsa-raw" with "-sha256", "-sha384" or "-sha512".
---@alias crypto.Scheme string

---A public or private key. It stays in its service: send its pem() to another.
---@class crypto.Key
---@field kind fun(self: crypto.Key): string names the kind, such as "rsa-2048", "p-256" or "ed25519"
---@field public public fun(self: crypto.Key): crypto.Key returns the public half
---@field pem fun(self: crypto.Key): string writes the key as PEM: PKCS #8 for a private key, and PKIX for a public one
---@field jwk fun(self: crypto.Key): string writes the key as JSON, with the secret parts of a private key

---Digests, ciphers, signatures, passwords and tokens. Texts, keys, digests and signatures are raw bytes.
---An unknown algorithm or a size beyond a limit raises. A failed check returns nil or false, and the reason.
---@class luanet.crypto
local crypto = {}

---Returns the digest of a text.
---@param hash crypto.Hash
---@param text string
---@return string
function crypto.hash(hash, text) end

---Returns the HMAC of a text.
---@param hash crypto.Hash
---@param key string
---@param text string
---@return string
function crypto.hmac(hash, key, text) end

---Returns random bytes. Raises beyond 1 MiB.
---@param size integer
---@return string # from the system's secure generator
function crypto.random(size) end

---Compares in a time that depends only on the lengths.
---@param a string
---@param b string
---@return boolean
function crypto.equal(a, b) end

---Writes bytes in the base64 of URLs and tokens.
---@param data string
---@return string # without padding
function crypto.base64url_encode(data) end

---Undoes base64url_encode.
---@param text string with or without padding
---@return string? data
---@return string? err
function crypto.base64url_decode(text) end

---Encrypts, so that any change shows. Raises for a key of another size, or an empty nonce.
---@param key string 16, 24 or 32 bytes
---@param nonce string 12 bytes as a rule; never use one twice with a key
---@param text string
---@param associated? string is authenticated, but not encrypted or included
---@return string # the encrypted text, then a tag of 16 bytes
function crypto.aes_gcm_encrypt(key, nonce, text, associated) end

---Undoes aes_gcm_encrypt. Fails if the key, the nonce, the text or the associated data is not the same. Raises for a key of
---another size.
---@param key string
---@param nonce string
---@param sealed string
---@param associated? string
---@return string? text
---@return string? err
function crypto.aes_gcm_decrypt(key, nonce, sealed, associated) end

---Encrypts, with PKCS #7 padding. CBC does not show whether a text was changed. Raises for a key or an iv of another size.
---@param key string 16, 24 or 32 bytes
---@param iv string 16 random bytes
---@param text string
---@return string
function crypto.aes_cbc_encrypt(key, iv, text) end

---Undoes aes_cbc_encrypt. Fails if the size or the padding is wrong. Raises for a key of another size.
---@param key string
---@param iv string
---@param encrypted string
---@return string? text
---@return string? err never pass it on to the sender, who could decrypt by trial
function crypto.aes_cbc_decrypt(key, iv, encrypted) end

---Reads an RSA, ECDSA or Ed25519 key. Fails for one that is damaged or encrypted.
---@param text string a JWK, or a key or certificate as PEM, DER or base64. A certificate is not checked
---@return crypto.Key? key
---@return string? err
function crypto.key(text) end

---Makes a private key. Yields.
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

---Signs a text. Yields. Raises if the key is public, or does not fit the scheme.
---@param scheme crypto.Scheme
---@param key crypto.Key
---@param text string
---@return string signature
function crypto.sign(scheme, key, text) end

---Checks a signature. Yields.
---@param scheme crypto.Scheme
---@param key crypto.Key
---@param text string
---@param signature string
---@return boolean good
---@return string? err
function crypto.verify(scheme, key, text, signature) end

---Hashes a password with Argon2id and a random salt. Yields.
---@param password string
---@param memory? integer KiB; 19456 by default
---@param passes? integer 2 by default
---@return string # text to store, which holds the cost and the salt
function crypto.hash_password(password, memory, passes) end

---Checks a password against its stored hash. Yields. Raises if the stored text is damaged.
---@param password string
---@param stored string Argon2id or bcrypt
---@return boolean good
---@return string? err
function crypto.verify_password(password, stored) end

---Derives a key from a password. Yields.
---@param hash crypto.Hash
---@param password string
---@param salt string
---@param iterations integer
---@param size integer bytes to return
---@return string
function crypto.pbkdf2(hash, password, salt, iterations, size) end

return crypto
