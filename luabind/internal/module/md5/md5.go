// Package md5 is the module of that name, which skynet bundles. It serves clients that already use it: MD5 protects nothing today.
package md5

import (
	"crypto/hmac"
	"crypto/md5"
	"crypto/rand"
	"crypto/subtle"
	"encoding/hex"
	"slices"

	lua "github.com/yuin/gopher-lua"

	"luanet/luabind/internal/lua/codec"
	"luanet/luabind/internal/lua/vm"
)

const maxCipherKey, randomSeedSize = 256, 8

var library = vm.Library{
	Name: "md5",
	Functions: vm.Functions{
		"sum": md5Sum, "sumhexa": md5SumHex, "hmacmd5": hmacMD5, "exor": xorEqual, "crypt": md5Encrypt, "decrypt": md5Decrypt,
	},
	Constants: map[string]lua.LValue{"_VERSION": lua.LString("MD5 1.2")},
}

// Open pushes md5, which also serves as md5.core.
func Open(L *lua.LState) int { return vm.Return(L, library.New()) }

func md5Sum(L *lua.LState) int {
	sum := md5.Sum(codec.CheckBytes(L, 1))
	return codec.PushBytes(L, sum[:])
}

func md5SumHex(L *lua.LState) int {
	sum := md5.Sum(codec.CheckBytes(L, 1))
	return codec.PushBytes(L, hex.AppendEncode(nil, sum[:]))
}

func hmacMD5(L *lua.LState) int {
	message, mac := codec.CheckBytes(L, 1), hmac.New(md5.New, codec.CheckBytes(L, 2))
	mac.Write(message)
	return codec.PushBytes(L, hex.AppendEncode(nil, mac.Sum(nil)))
}

func xorEqual(L *lua.LState) int {
	a, b := codec.CheckBytes(L, 1), codec.CheckBytes(L, 2)
	if len(a) != len(b) {
		vm.ArgError(L, 2, "lengths must be equal")
	}
	subtle.XORBytes(a, a, b)
	return codec.PushBytes(L, a)
}

// The cipher is CFB: each block is masked with the MD5 of the ciphertext block before
// it and the key. A message opens with the length and bytes of a seed, which stands before the first.

// mask runs the cipher from source to target, with the key in argument 2. Ciphertext is one of the two.
func mask(L *lua.LState, target, source, ciphertext, seed []byte) {
	key := codec.CheckBytes(L, 2)
	if len(key) > maxCipherKey {
		vm.Raise(L, "key too long (> %d)", maxCipherKey)
	}
	feedback := append(make([]byte, md5.Size), key...)
	copy(feedback, seed)
	var pacer vm.Pacer
	for at := 0; at < len(source); at += md5.Size {
		pad := md5.Sum(feedback)
		subtle.XORBytes(target[at:], source[at:], pad[:])
		copy(feedback[:md5.Size], ciphertext[at:])
		pacer.Step(L)
	}
}

func md5Encrypt(L *lua.LState) int {
	plain, seed := codec.CheckBytes(L, 1), vm.Opt(L, 3, codec.CheckBytes, nil)
	if seed == nil {
		seed = make([]byte, randomSeedSize)
		_, _ = rand.Read(seed) // documented never to fail
	} else if len(seed) > md5.Size {
		vm.Raise(L, "seed too long (> %d)", md5.Size)
	}
	sealed := slices.Concat([]byte{byte(len(seed))}, seed, plain)
	body := sealed[1+len(seed):]
	mask(L, body, plain, body, seed)
	return codec.PushBytes(L, sealed)
}

func md5Decrypt(L *lua.LState) int {
	sealed := codec.CheckBytes(L, 1)
	if len(sealed) == 0 || int(sealed[0]) > min(md5.Size, len(sealed)-1) {
		vm.ArgError(L, 1, "invalid cyphered string: byte 1 is not the length of a seed")
	}
	seed, body := sealed[1:1+sealed[0]], sealed[1+sealed[0]:]
	plain := make([]byte, len(body))
	mask(L, plain, body, body, seed)
	return codec.PushBytes(L, plain)
}
