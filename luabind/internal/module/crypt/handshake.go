package crypt

import (
	"bytes"
	"crypto/md5"
	"crypto/rand"
	"crypto/subtle"
	"encoding"
	"encoding/binary"
	"math/big"
	"math/bits"

	lua "github.com/yuin/gopher-lua"

	"luanet/luabind/internal/lua/codec"
	"luanet/luabind/internal/lua/vm"
)

// The login handshake works on keys of 8 bytes, read as little-endian numbers.
const (
	keySize     = 8
	dhGenerator = 5
	dhModulus   = 1<<64 - 59
)

func checkKey(L *lua.LState, n int, role string) uint64 {
	key := codec.CheckBytes(L, n)
	if len(key) != keySize {
		vm.Raise(L, "Invalid %s: %d bytes, need 8", role, len(key))
	}
	return binary.LittleEndian.Uint64(key)
}

func checkKeyPair(L *lua.LState) (x, y uint64) {
	return checkKey(L, 1, "uint64 x"), checkKey(L, 2, "uint64 y")
}

func keyBytes(keys ...uint64) (text []byte) {
	for _, key := range keys {
		text = binary.LittleEndian.AppendUint64(text, key)
	}
	return text
}

func pushKey(L *lua.LState, key uint64) int { return codec.PushBytes(L, keyBytes(key)) }

func randomKey(L *lua.LState) int {
	key := make([]byte, keySize)
	_, _ = rand.Read(key) // documented never to fail
	// The key exchange refuses zero.
	return pushKey(L, max(binary.LittleEndian.Uint64(key), 1))
}

// hashText puts Bernstein's hash in the low half and Sobel's in the high one.
func hashText(text string) uint64 {
	low, high := uint32(5381), uint32(1315423911)
	for _, c := range []byte(text) {
		low = low*33 + uint32(c)
		high ^= high<<5 + high>>2 + uint32(c)
	}
	return uint64(high)<<32 | uint64(low)
}

func hashKey(L *lua.LState) int { return pushKey(L, hashText(vm.CheckString(L, 1))) }

func pushPower(L *lua.LState, base, exponent uint64) int {
	if base == 0 || exponent == 0 {
		vm.Raise(L, "Can't be 0")
	}
	number := func(n uint64) *big.Int { return new(big.Int).SetUint64(n) }
	return pushKey(L, new(big.Int).Exp(number(base), number(exponent), number(dhModulus)).Uint64())
}

func dhExchange(L *lua.LState) int { return pushPower(L, dhGenerator, checkKey(L, 1, "dh uint64 key")) }

func dhSecret(L *lua.LState) int {
	public, private := checkKeyPair(L)
	return pushPower(L, public, private)
}

// md5Registers reads the four registers out of an MD5's saved state, where they follow a 4-byte magic.
func md5Registers(digest any) (registers [4]uint32) {
	state, _ := digest.(encoding.BinaryMarshaler).MarshalBinary() // it has no way to fail
	for i := range registers {
		registers[i] = binary.BigEndian.Uint32(state[4+4*i:])
	}
	return registers
}

// mix is skynet's hmac64: what MD5's rounds add to its registers for one unpadded block, folded in two.
func mix(x, y uint64) uint64 {
	digest := md5.New()
	before := md5Registers(digest)
	digest.Write(bytes.Repeat(keyBytes(bits.RotateLeft64(x, 32), bits.RotateLeft64(y, 32)), 4))
	added := md5Registers(digest)
	for i := range added {
		added[i] -= before[i]
	}
	return uint64(added[0]^added[1])<<32 | uint64(added[2]^added[3])
}

func hmac64(L *lua.LState) int { return pushKey(L, mix(checkKeyPair(L))) }

func hmacHash(L *lua.LState) int {
	key := checkKey(L, 1, "uint64 key")
	return pushKey(L, mix(hashText(vm.CheckString(L, 2)), key))
}

func hmac64MD5(L *lua.LState) int {
	sum := md5.Sum(bytes.Repeat(keyBytes(checkKeyPair(L)), 3))
	subtle.XORBytes(sum[:keySize], sum[:keySize], sum[keySize:])
	return codec.PushBytes(L, sum[:keySize])
}
