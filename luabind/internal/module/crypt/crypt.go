// Package crypt is skynet.crypt. It exists to talk to clients that already use it:
// DES, MD5 and a 64-bit key exchange protect nothing today.
package crypt

import (
	"crypto/hmac"
	"crypto/sha1"
	"encoding/base64"
	"encoding/hex"
	"strings"

	lua "github.com/yuin/gopher-lua"

	"luanet/luabind/internal/lua/codec"
	"luanet/luabind/internal/lua/vm"
)

var library = vm.Library{Name: "crypt", Functions: vm.Functions{
	"hexencode": hexEncode, "hexdecode": hexDecode, "base64encode": base64Encode, "base64decode": base64Decode,
	"sha1": sha1Sum, "hmac_sha1": hmacSHA1, "xor_str": xorRepeating,
	"desencode": desEncode, "desdecode": desDecode,
	"randomkey": randomKey, "hashkey": hashKey, "dhexchange": dhExchange, "dhsecret": dhSecret,
	"hmac64": hmac64, "hmac64_md5": hmac64MD5, "hmac_hash": hmacHash,
}}

// Open pushes skynet.crypt.
func Open(L *lua.LState) int {
	module := library.New()
	vm.SetString(module, "padding", vm.NewShape("iso7816_4", "pkcs7").New(vm.Integer(paddingISO), vm.Integer(paddingPKCS7)))
	return vm.Return(L, module)
}

func hexEncode(L *lua.LState) int {
	vm.CheckSize(L, hex.EncodedLen(len(vm.CheckString(L, 1))))
	return codec.PushBytes(L, hex.AppendEncode(nil, codec.CheckBytes(L, 1)))
}

func hexDecode(L *lua.LState) int {
	text := vm.CheckString(L, 1)
	if len(text)%2 != 0 {
		vm.Raise(L, "Invalid hex text size %d", len(text))
	}
	decoded, err := hex.DecodeString(text)
	if err != nil {
		vm.Raise(L, "Invalid hex text at byte %d (%v)", 2*len(decoded)+1, err)
	}
	return codec.PushBytes(L, decoded)
}

func base64Encode(L *lua.LState) int {
	vm.CheckSize(L, base64.StdEncoding.EncodedLen(len(vm.CheckString(L, 1))))
	return codec.PushBytes(L, base64.StdEncoding.AppendEncode(nil, codec.CheckBytes(L, 1)))
}

// base64Decode is as lenient as skynet's: it skips what is outside the alphabet,
// needs no final padding, and reads on after padding.
func base64Decode(L *lua.LState) int {
	symbols := strings.Map(func(c rune) rune {
		if c == '+' || c == '/' || c == '=' || '0' <= c && c <= '9' || 'a' <= c|0x20 && c|0x20 <= 'z' {
			return c
		}
		return -1
	}, vm.CheckString(L, 1))
	encoding, decoded := base64.StdEncoding.Strict(), []byte(nil)
	for rest, done := []byte(symbols+"==="[:-len(symbols)&3]), 0; len(rest) > 0; {
		size := len(rest)
		if padding := strings.IndexByte(symbols[done:], '='); padding >= 0 {
			size = padding&^3 + 4
		}
		var err error
		decoded, err = encoding.AppendDecode(decoded, rest[:size])
		if at, corrupt := err.(base64.CorruptInputError); corrupt {
			vm.Raise(L, "Invalid base64 text at symbol %d", done+int(at)+1)
		}
		rest, done = rest[size:], done+size
	}
	return codec.PushBytes(L, decoded)
}

func sha1Sum(L *lua.LState) int {
	sum := sha1.Sum(codec.CheckBytes(L, 1))
	return codec.PushBytes(L, sum[:])
}

func hmacSHA1(L *lua.LState) int {
	mac := hmac.New(sha1.New, codec.CheckBytes(L, 1))
	mac.Write(codec.CheckBytes(L, 2))
	return codec.PushBytes(L, mac.Sum(nil))
}

func xorRepeating(L *lua.LState) int {
	text, key := codec.CheckBytes(L, 1), vm.CheckString(L, 2)
	if key == "" {
		vm.Raise(L, "Can't xor empty string")
	}
	for i := range text {
		text[i] ^= key[i%len(key)]
	}
	return codec.PushBytes(L, text)
}
