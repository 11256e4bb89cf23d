package crypt

import (
	"bytes"
	"crypto/cipher"
	"crypto/des"
	"slices"

	lua "github.com/yuin/gopher-lua"

	"luanet/luabind/internal/lua/codec"
	"luanet/luabind/internal/lua/vm"
)

const (
	paddingISO = iota // ISO 7816-4
	paddingPKCS7
)

func checkDES(L *lua.LState) (block cipher.Block, text []byte, mode int64) {
	key := codec.CheckBytes(L, 1)
	block, err := des.NewCipher(key)
	if err != nil {
		vm.Raise(L, "Invalid key size %d, need 8 bytes", len(key))
	}
	text, mode = codec.CheckBytes(L, 2), vm.Opt(L, 3, vm.CheckInteger, paddingISO)
	if mode != paddingISO && mode != paddingPKCS7 {
		vm.Raise(L, "Invalid padding mode %d", mode)
	}
	return block, text, mode
}

func padding(mode int64, size int) []byte {
	if mode == paddingPKCS7 {
		return bytes.Repeat([]byte{byte(size)}, size)
	}
	return append([]byte{0x80}, make([]byte, size-1)...)
}

// eachBlock transforms text in place, in ECB mode.
func eachBlock(L *lua.LState, text []byte, transform func(dst, src []byte)) {
	var pacer vm.Pacer
	for block := range slices.Chunk(text, des.BlockSize) {
		transform(block, block)
		pacer.Step(L)
	}
}

func desEncode(L *lua.LState) int {
	block, text, mode := checkDES(L)
	text = append(text, padding(mode, des.BlockSize-len(text)%des.BlockSize)...)
	eachBlock(L, text, block.Encrypt)
	return codec.PushBytes(L, text)
}

func desDecode(L *lua.LState) int {
	block, text, mode := checkDES(L)
	if len(text) == 0 || len(text)%des.BlockSize != 0 {
		vm.Raise(L, "Invalid des crypt text length %d", len(text))
	}
	eachBlock(L, text, block.Decrypt)
	for size := 1; size <= des.BlockSize; size++ {
		if plain, padded := bytes.CutSuffix(text, padding(mode, size)); padded {
			return codec.PushBytes(L, plain)
		}
	}
	return vm.Raise(L, "Invalid des crypt text: its last block has no padding, so the key or the padding mode is wrong")
}
