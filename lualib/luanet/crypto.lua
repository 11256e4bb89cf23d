-- JSON Web Tokens and key sets. types/crypto.core.lua describes the functions that are Go.

---@class luanet.crypto
---@field package new_json any the Go side lends it to this file alone
local crypto = require "luanet.crypto.core"

local json = crypto.new_json()
crypto.new_json = nil
json.decode_invalid_numbers(false)
json.encode_escape_forward_slash(false)
json.encode_number_precision(16)

local MAX_TOKEN = 256 * 1024

---@class crypto.JwtAlgorithm
---@field hmac? crypto.Hash
---@field scheme? crypto.Scheme
---@field kind? string the only kind of key that fits

---@type table<string, crypto.JwtAlgorithm>
local ALGORITHMS = { EdDSA = { scheme = "ed25519" } }
for bits, curve in pairs { ["256"] = "p-256", ["384"] = "p-384", ["512"] = "p-521" } do
	ALGORITHMS["HS" .. bits] = { hmac = "sha" .. bits }
	ALGORITHMS["RS" .. bits] = { scheme = "rsa-sha" .. bits }
	ALGORITHMS["PS" .. bits] = { scheme = "rsa-pss-sha" .. bits }
	ALGORITHMS["ES" .. bits] = { scheme = "ecdsa-raw-sha" .. bits, kind = curve }
end

local OPTIONS = { issuer = true, audience = true, leeway = true, time = true }

---@alias crypto.JwtName "HS256"|"HS384"|"HS512"|"RS256"|"RS384"|"RS512"|"PS256"|"PS384"|"PS512"|"ES256"|"ES384"|"ES512"|"EdDSA"

---@param name any
---@param key any
---@return crypto.JwtAlgorithm
local function check_algorithm(name, key)
	local algorithm = ALGORITHMS[name]
	if not algorithm then
		error(("unknown JWT algorithm '%s'; there are HS, RS, PS and ES with 256, 384 or 512, and EdDSA"):format(name), 3)
	elseif type(key) == "table" then
		return algorithm
	elseif algorithm.hmac and (type(key) ~= "string" or key == "") then
		error(name .. " needs a secret, as a string that is not empty", 3)
	elseif algorithm.scheme and type(key) ~= "userdata" then
		error(("%s needs a key from crypto.key, got %s"):format(name, type(key)), 3)
	end
	return algorithm
end

---@param text string?
---@return table?
local function decode_object(text) return text and text:find("^%s*{") and json.decode(text) or nil end

---@param object table
---@return string
local function encode_part(object) return crypto.base64url_encode(assert(json.encode(object))) end

---Words a value from a token for an error, with nothing in it that could pass for a line of the log.
---@param value any
---@return string
local function quote(value) return value == nil and "missing" or (json.encode(value) or "invalid"):sub(1, 100) end

---Reads a JWK set, as sign-in providers publish. Keys that have no kid, or cannot check a signature, are left out.
---@param text string JSON
---@return table<string, crypto.Key>? keys by kid
---@return string? err
function crypto.key_set(text)
	local set, err = json.decode(text)
	if type(set) ~= "table" or type(set.keys) ~= "table" then return nil, "bad JWK set: " .. (err or "it has no list of keys") end
	local keys = {}
	for _, jwk in ipairs(set.keys) do
		if type(jwk) == "table" and type(jwk.kid) == "string" and jwk.use ~= "enc" then
			local key, why = crypto.key(json.encode(jwk) or "")
			keys[jwk.kid], err = key or keys[jwk.kid], why or err
		end
	end
	if next(keys) == nil then return nil, "bad JWK set: " .. (err or "it has no signing key with a kid") end
	return keys
end

---Makes a JSON Web Token. Yields, except for the HS algorithms. Raises if the key does not fit the algorithm.
---@param name crypto.JwtName
---@param key crypto.Key|string a private key, or the secret for HS
---@param claims table
---@param header? table more fields for the header, such as kid
---@return string token
function crypto.jwt_sign(name, key, claims, header)
	local algorithm, fields = check_algorithm(name, key), { alg = name, typ = "JWT" }
	if type(claims) ~= "table" then error("the claims must be a table, got " .. type(claims), 2) end
	for field, value in pairs(header or {}) do fields[field] = value end
	if fields.alg ~= name then error(("the header's alg is %s, not %s"):format(fields.alg, name), 2) end
	local signed = encode_part(fields) .. "." .. encode_part(claims)
	if algorithm.hmac then
		return signed .. "." .. crypto.base64url_encode(crypto.hmac(algorithm.hmac, key --[[@as string]], signed))
	end
	---@cast key crypto.Key
	if algorithm.kind and key:kind() ~= algorithm.kind then
		error(("%s needs a %s key, not %s"):format(name, algorithm.kind, key:kind()), 2)
	end
	return signed .. "." .. crypto.base64url_encode(crypto.sign(algorithm.scheme, key, signed))
end

local PARTS = "^([%w_-]+)%.([%w_-]+)%.([%w_-]*)$"

---Returns a token's header, unchecked: use it only to find the key.
---@param token any
---@return table? header
---@return string? err
function crypto.jwt_header(token)
	if type(token) ~= "string" then return nil, "malformed token: it is a " .. type(token) end
	if #token > MAX_TOKEN then return nil, ("malformed token: it has more than %d bytes"):format(MAX_TOKEN) end
	local part = token:match(PARTS)
	if not part then return nil, "malformed token: it is not three parts in base64url" end
	local header = decode_object(crypto.base64url_decode(part))
	if not header then return nil, "malformed token: its header is no JSON object" end
	return header
end

---@param found any a value or a list
---@param allowed string|string[]
---@return boolean
local function has_any(found, allowed)
	for _, value in ipairs(type(found) == "table" and found or { found }) do
		for _, wanted in ipairs(type(allowed) == "table" and allowed or { allowed }) do
			if value == wanted then return true end
		end
	end
	return false
end

---@class crypto.JwtOptions
---@field issuer? string|string[] iss must be one of these
---@field audience? string|string[] aud must have one of these. Without it, a token that has an aud is refused
---@field leeway? number seconds by which clocks may differ; 0 by default
---@field time? number the present, in seconds since 1970

---@param claims table
---@param options crypto.JwtOptions
---@return string? # what is wrong with them
local function check_claims(claims, options)
	local now, leeway = options.time or os.time(), options.leeway or 0
	for _, name in ipairs { "exp", "nbf" } do
		if claims[name] ~= nil and type(claims[name]) ~= "number" then return ("malformed token: its %s is no number"):format(name) end
	end
	if claims.exp and now - leeway >= claims.exp then return ("expired: exp is %s, and it is now %s"):format(claims.exp, now) end
	if claims.nbf and now + leeway < claims.nbf then return ("not yet valid: nbf is %s, and it is now %s"):format(claims.nbf, now) end
	if options.issuer and not (type(claims.iss) == "string" and has_any(claims.iss, options.issuer)) then
		return "wrong issuer: iss is " .. quote(claims.iss)
	end
	if (options.audience or claims.aud ~= nil) and not has_any(claims.aud, options.audience or {}) then
		return "wrong audience: aud is " .. quote(claims.aud) .. (options.audience and "" or ", and no audience option was given")
	end
end

---@param algorithm crypto.JwtAlgorithm
---@param key any
---@param signed string
---@param signature string
---@return boolean good
---@return string? err
local function check_signature(algorithm, key, signed, signature)
	if algorithm.hmac then
		return crypto.equal(signature, crypto.hmac(algorithm.hmac, key, signed)), "the signature does not match"
	elseif algorithm.kind and key:kind() ~= algorithm.kind then
		return false, ("the key is %s, not %s"):format(key:kind(), algorithm.kind)
	end
	return crypto.verify(algorithm.scheme, key, signed, signature)
end

---Checks a token's algorithm, signature, exp, nbf, iss and aud. Yields, except for the HS algorithms. Raises for an unknown
---option.
---@param name crypto.JwtName the only algorithm to accept
---@param key crypto.Key|string|table<string, crypto.Key|string> a key, the secret for HS, or a table of those by kid
---@param token any
---@param options? crypto.JwtOptions
---@return table? claims
---@return table|string # the header, or why the token is refused
function crypto.jwt_verify(name, key, token, options)
	local algorithm = check_algorithm(name, key)
	for option in pairs(options or {}) do
		if not OPTIONS[option] then error(("unknown option '%s'; there are issuer, audience, leeway and time"):format(option), 2) end
	end
	local header, err = crypto.jwt_header(token)
	if not header then return nil, err --[[@as string]] end
	if header.alg ~= name then return nil, ("wrong algorithm: alg is %s, not %s"):format(quote(header.alg), name) end
	if header.crit ~= nil then return nil, "malformed token: it has critical extensions, " .. quote(header.crit) end
	if type(key) == "table" then
		key = type(header.kid) == "string" and rawget(key, header.kid) --[[@as any]]
		if not key then return nil, "unknown key: kid is " .. quote(header.kid) end
		check_algorithm(name, key)
	end
	local head, body, signature = token:match(PARTS)
	local good, why = check_signature(algorithm, key, head .. "." .. body, crypto.base64url_decode(signature) or "")
	if not good then return nil, "bad signature: " .. why end
	local claims = decode_object(crypto.base64url_decode(body))
	if not claims then return nil, "malformed token: its claims are no JSON object" end
	err = check_claims(claims, options or {})
	if err then return nil, err end
	return claims, header
end

return crypto
