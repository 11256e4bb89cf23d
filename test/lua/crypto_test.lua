local crypto = require "luanet.crypto"
local crypt = require "skynet.crypt"
local skynet = require "skynet"
local expect = require "expect"
local signed = require "signed"
local same, fails, hex, unhex = expect.same, expect.fails, crypt.hexencode, crypt.hexdecode

local function refused(reason, result, err)
	assert(not result, "it was accepted")
	assert(err:find(reason, 1, true), err)
end

describe("hashes", function()
	it("give the values of FIPS 180, RFC 4231 and RFC 6070", function()
		same("23097d223405d8228642a477bda255b32aadbce4bda0b3f7e36c9da7", hex(crypto.hash("sha224", "abc")))
		same("ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad", hex(crypto.hash("SHA256", "abc")))
		same("cb00753f45a35e8bb5a03d699ac65007", hex(crypto.hash("sha384", "abc")):sub(1, 32))
		same("ddaf35a193617abacc417349ae204131", hex(crypto.hash("sha512", "abc")):sub(1, 32))
		same("cdc76e5c9914fb9281a1c7e284d73e67f1809a48a497200e046d39ccc7112cd0", hex(crypto.hash("sha256", ("a"):rep(1000000))))
		same("5bdcc146bf60754e6a042426089575c75a003f089d2739839dec58b964ec3843",
			hex(crypto.hmac("sha256", "Jefe", "what do ya want for nothing?")))
		same("4b007901b765489abead49d926f721d065a429c1", hex(crypto.pbkdf2("sha1", "password", "salt", 4096, 20)))
		same(hex(crypt.sha1(("b"):rep(3000000))), hex(crypto.hash("sha1", ("b"):rep(3000000))))
		fails("unknown algorithm 'sha3'; there are md5, sha1,", crypto.hash, "sha3", "")
	end)

	it("come with random bytes, comparison and base64url", function()
		same("16 false", #crypto.random(16), crypto.random(16) == crypto.random(16))
		fails("-1 is not between 0 and", crypto.random, -1)
		same("true false false", crypto.equal("ab", "ab"), crypto.equal("ab", "ac"), crypto.equal("ab", "a"))
		same("-_8 \251\255", crypto.base64url_encode "\251\255", crypto.base64url_decode "-_8=")
		refused("illegal base64", crypto.base64url_decode "+/8")
	end)
end)

describe("AES", function()
	it("gives GCM's published values, and refuses a change", function()
		local key, nonce, text = ("\0"):rep(16), ("\0"):rep(12), ("\0"):rep(16)
		same("0388dace60b6a392f328c2b971b2fe78ab6e47d42cec13bdf53a67b21257bddf", hex(crypto.aes_gcm_encrypt(key, nonce, text)))
		local sealed = crypto.aes_gcm_encrypt(key, nonce, "gold", "player 7")
		same("gold", crypto.aes_gcm_decrypt(key, nonce, sealed, "player 7"))
		refused("authentication failed", crypto.aes_gcm_decrypt(key, nonce, sealed, "player 8"))
		refused("authentication failed", crypto.aes_gcm_decrypt(key, nonce, "x"))
		refused("the nonce is empty", crypto.aes_gcm_decrypt(key, "", sealed))
		fails("a key has 16, 24 or 32 bytes, not 5", crypto.aes_gcm_encrypt, "short", nonce, "")
	end)

	it("gives the CBC values of SP 800-38A, with padding", function()
		local key, iv = unhex "2b7e151628aed2a6abf7158809cf4f3c", unhex "000102030405060708090a0b0c0d0e0f"
		local text = unhex "6bc1bee22e409f96e93d7e117393172a"
		local encrypted = crypto.aes_cbc_encrypt(key, iv, text)
		same("7649abac8119b246cee98e9b12e9197d 32", hex(encrypted:sub(1, 16)), #encrypted)
		same(text, crypto.aes_cbc_decrypt(key, iv, encrypted))
		refused("bad padding", crypto.aes_cbc_decrypt(key, iv, encrypted:sub(1, 16)))
		refused("the text has 0 bytes", crypto.aes_cbc_decrypt(key, iv, ""))
		refused("the iv has 1 bytes", crypto.aes_cbc_decrypt(key, "x", encrypted))
	end)
end)

describe("keys", function()
	it("are read in every form, however they were saved", function()
		local base64 = signed.rsa:gsub("%-%-[^\n]*", ""):gsub("\n", "")
		for _, text in ipairs {
			signed.rsa_pkcs1, base64, crypt.base64decode(base64), crypto.key(signed.rsa):jwk(),
			"\239\187\191" .. signed.rsa:gsub("\n", "\r\n"), "  " .. signed.rsa:gsub("\n", "\r\t"),
		} do
			same(signed.rsa, assert(crypto.key(text)):pem())
		end
		same(signed.ec, crypto.key(signed.leaf):pem())
		refused("not PEM, DER or base64", crypto.key "key.pem")
		refused("no END line", crypto.key(signed.rsa:sub(1, 200)))
		refused("the key is encrypted", crypto.key((signed.ec:gsub("PUBLIC", "ENCRYPTED PRIVATE"))))
		refused("not RSA, ECDSA or Ed25519", crypto.key '{"kty":"oct","k":"AA"}')
		refused("the RSA key has 17 bits", crypto.key '{"kty":"RSA","n":"AQAB","e":"AQAB"}')
	end)

	it("check OpenSSL's signatures", function()
		for scheme, key in pairs { ["rsa-sha1"] = "rsa", ["rsa-sha256"] = "rsa", ["rsa-pss-sha384"] = "rsa", ["ecdsa-sha256"] = "ec" } do
			local signature = crypto.base64url_decode(signed[scheme])
			same("true", crypto.verify(scheme, crypto.key(signed[key]), "receipt", signature))
			refused("does not match", crypto.verify(scheme, crypto.key(signed[key]), "receipts", signature))
			refused("does not match", crypto.verify(scheme, crypto.key(signed[key]), "receipt", ""))
		end
		refused("p-256 is not for rsa", crypto.verify("rsa-sha256", crypto.key(signed.ec), "", ""))
		fails("a public key cannot sign", crypto.sign, "rsa-sha256", crypto.key(signed.rsa), "")
	end)

	it("sign as RFC 8032 does", function()
		local der = unhex "302e020100300506032b6570042204209d61b19deffd5a60ba844af492ec2cc44449c5697b326919703bac031cae7f60"
		same("e5564300c360ac729086e2cc806e828a84877f1eb8e5d974d873e06522490155\z
			5fb8821590a33bacc61e39701cf9b46bd25bf5f0595bbe24655141438e7a100b", hex(crypto.sign("ed25519", crypto.key(der), "")))
	end)

	it("are taken from a chain only if it leads to the root", function()
		local chain, now = { signed.leaf, signed.middle }, signed.issued
		same(signed.ec, crypto.certified_key(chain, signed.root, "1.2.3.4", now):pem())
		refused("lacks the extension 1.2.3.5", crypto.certified_key(chain, signed.root, "1.2.3.5", now))
		refused("expired", crypto.certified_key(chain, signed.root, nil, now + 31 * 86400))
		refused("unknown authority", crypto.certified_key({ signed.leaf }, signed.root, nil, now))
		refused("unknown authority", crypto.certified_key({ signed.middle, signed.root }, signed.leaf, nil, now))
		refused("no list of certificates", crypto.certified_key(nil, signed.root))
		refused("certificate 1: the text is empty", crypto.certified_key({ "" }, signed.root))
	end)
end)

describe("passwords", function()
	it("are checked against other programs' hashes", function()
		local argon2 = "$argon2id$v=19$m=256,t=2,p=2$c29tZXNhbHQ$bQk8UB/VmZZF4Oo79iDXuL5/0ttZwg2f/5U52iv1cDc" -- the reference code's
		local bcrypt = "$2b$04$h9KhRWQwEyWczeeA0aZMZubTYQSsC1KxalQhvT54M0FF/6OVBVndy" -- libxcrypt's
		same("true true", crypto.verify_password("password", argon2), crypto.verify_password("sesame", bcrypt))
		refused("does not match", crypto.verify_password("Password", argon2))
		refused("does not match", crypto.verify_password("Sesame", bcrypt))
		refused("more than 4096 bytes", crypto.verify_password(("x"):rep(5000), argon2))
		fails("neither Argon2id nor bcrypt", crypto.verify_password, "a", "a")
		fails("is not between", crypto.verify_password, "a", (argon2:gsub("m=256", "m=99999999")))
		fails("damaged", crypto.verify_password, "a", (argon2:gsub("[^$]*$", "")))
	end)

	it("are hashed with a new salt, while the service goes on", function()
		local ran = false
		skynet.fork(function() ran = true end)
		local stored = crypto.hash_password "sesame"
		same("true $argon2id$v=19$m=19456,t=2,p=1$", ran, stored:sub(1, 31))
		same("true", crypto.verify_password("sesame", stored))
		same("false", crypto.hash_password("a", 8, 1) == crypto.hash_password("a", 8, 1))
	end)
end)

describe("JWT", function()
	local options = { issuer = "shop", audience = "game", time = 1999 }

	it("accepts another signer's tokens through a key set", function()
		local keys = assert(crypto.key_set(signed.key_set))
		for name, kid in pairs { RS256 = "r", ES256 = "e" } do
			local claims, header = crypto.jwt_verify(name, keys, signed[name], options)
			same("9007199254740993 " .. kid, claims.sub, header.kid)
		end
		refused('unknown key: kid is "r"', crypto.jwt_verify("RS256", { e = keys.e }, signed.RS256, options))
		refused("bad signature", crypto.jwt_verify("ES256", keys.r, signed.ES256, options))
		refused("bad JWK set", crypto.key_set "<html>")
	end)

	it("signs with every algorithm", function()
		for kind, names in pairs {
			["rsa-2048"] = "RS256 RS384 RS512 PS256 PS384 PS512", ["p-256"] = "ES256", ["p-384"] = "ES384", ["p-521"] = "ES512", ed25519 = "EdDSA",
		} do
			local key = crypto.key(crypto.key(crypto.generate_key(kind):pem()):jwk())
			same(kind, key:kind())
			for name in names:gmatch "%S+" do
				local token = crypto.jwt_sign(name, key, { sub = name }, { kid = "k" })
				same(name, crypto.jwt_verify(name, { k = key:public() }, token).sub)
				refused("bad signature", crypto.jwt_verify(name, key, (token:gsub("%..*%.", ".e30."))))
			end
		end
	end)

	it("accepts only the caller's algorithm", function()
		local key = crypto.key(signed.rsa)
		refused('alg is "HS256", not RS256', crypto.jwt_verify("RS256", key, crypto.jwt_sign("HS256", signed.rsa, {})))
		refused('alg is "none"', crypto.jwt_verify("RS256", key, crypto.base64url_encode '{"alg":"none"}' .. ".e30."))
		fails("unknown JWT algorithm 'none'", crypto.jwt_verify, "none", key, "")
		fails("HS256 needs a secret", crypto.jwt_verify, "HS256", "", "")
		fails("RS256 needs a key from crypto.key", crypto.jwt_verify, "RS256", signed.rsa, "")
		for _, token in ipairs { false, "", "a.b", "a.b.c", "W10.e30.", signed.RS256 .. ".", ("a"):rep(300000) } do
			refused("malformed token", crypto.jwt_verify("RS256", key, token))
		end
	end)

	it("checks the claims", function()
		local function check(claims, given, header)
			return crypto.jwt_verify("HS256", "s", crypto.jwt_sign("HS256", "s", claims, header), given)
		end
		assert(check { exp = os.time() + 1000 })
		assert(check({ exp = 100, nbf = 110 }, { time = 105, leeway = 6 }))
		refused("expired", check({ exp = 100 }, { time = 100 }))
		refused("not yet valid", check({ nbf = 100 }, { time = 99 }))
		refused("its exp is no number", check { exp = "never" })
		refused("wrong issuer: iss is missing", check({ aud = "game" }, options))
		refused('wrong audience: aud is "other"', check({ iss = "shop", aud = "other" }, options))
		refused("wrong audience: aud is missing", check({ iss = "shop" }, options))
		refused("no audience option", check { aud = "game" })
		refused("critical", check({}, nil, { crit = { "b64" } }))
		refused("bad signature", crypto.jwt_verify("HS256", "t", crypto.jwt_sign("HS256", "s", {})))
		fails("unknown option 'aud'", check, {}, { aud = "game" })
	end)
end)
