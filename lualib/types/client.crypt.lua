---@meta client.crypt

---The same functions as skynet.crypt. Keys, challenges and secrets have 8 bytes.
---@class client.crypt
---@field padding { iso7816_4: integer, pkcs7: integer }
---@field hexencode fun(data: string): string
---@field hexdecode fun(text: string): string
---@field base64encode fun(data: string): string
---@field base64decode fun(text: string): string
---@field sha1 fun(text: string): string
---@field hmac_sha1 fun(key: string, text: string): string
---@field xor_str fun(text: string, key: string): string repeats the key
---@field desencode fun(key: string, text: string, padding?: integer): string
---@field desdecode fun(key: string, encrypted: string, padding?: integer): string
---@field randomkey fun(): string
---@field hashkey fun(text: string): string
---@field dhexchange fun(private: string): string the key to send to the peer
---@field dhsecret fun(received: string, private: string): string
---@field hmac64 fun(challenge: string, secret: string): string
---@field hmac64_md5 fun(challenge: string, secret: string): string
---@field hmac_hash fun(secret: string, text: string): string
local crypt = {}

return crypt
