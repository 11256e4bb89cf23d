package http

import (
	"crypto/rand"
	"crypto/sha1"
	"encoding/base64"
	"encoding/binary"
	"math"
	"slices"

	lua "github.com/yuin/gopher-lua"

	"luanet/luabind/internal/lua/codec"
	"luanet/luabind/internal/lua/vm"
)

// The layout of a WebSocket frame, from RFC 6455.
const (
	finalBit, reservedBits, opcodeBits = 0x80, 0x70, 0x0f // of the first byte
	maskedBit, sizeBits                = 0x80, 0x7f       // of the second

	size16, size64 = 126, 127 // sizes that stand for a longer field
	maxShortSize   = 125
	maxFrameHead   = 14
	keySize        = 4

	opContinue, opText, opBinary = 0, 1, 2
	opClose, opPing, opPong      = 8, 9, 10

	nonceSize     = 16
	handshakeSalt = "258EAFA5-E914-47DA-95CA-C5AB0DC85B11"
)

// kinds names the opcodes for Lua.
var kinds = [opcodeBits + 1]lua.LValue{
	opText: lua.LString("text"), opBinary: lua.LString("binary"),
	opClose: lua.LString("close"), opPing: lua.LString("ping"), opPong: lua.LString("pong"),
}

// mask applies a masking key in place, or removes it.
func mask(data []byte, key [keySize]byte) {
	wide := uint64(binary.LittleEndian.Uint32(key[:])) * (1<<32 + 1)
	for ; len(data) >= 8; data = data[8:] {
		binary.LittleEndian.PutUint64(data, binary.LittleEndian.Uint64(data)^wide)
	}
	for i := range data {
		data[i] ^= key[i%keySize]
	}
}

// frame(kind, payload, key) returns a whole frame. The key is a 32-bit number, true for a random one, or nil for no mask.
func frame(L *lua.LState) int {
	opcode, payload := slices.Index(kinds[:], vm.Arg(L, 1)), vm.Opt(L, 2, vm.CheckString, "")
	if opcode < 0 {
		vm.ArgError(L, 1, "unknown kind of frame")
	}
	vm.CheckSize(L, maxFrameHead+len(payload))
	data := append(make([]byte, 0, maxFrameHead+len(payload)), finalBit|byte(opcode))
	switch size := len(payload); {
	case size <= maxShortSize:
		data = append(data, byte(size))
	case size <= math.MaxUint16:
		data = binary.BigEndian.AppendUint16(append(data, size16), uint16(size))
	default:
		data = binary.BigEndian.AppendUint64(append(data, size64), uint64(size))
	}
	if !lua.LVAsBool(vm.Arg(L, 3)) {
		return codec.PushBytes(L, append(data, payload...))
	}
	var key [keySize]byte
	if vm.Arg(L, 3) == lua.LTrue {
		_, _ = rand.Read(key[:]) // never fails
	} else {
		binary.BigEndian.PutUint32(key[:], uint32(vm.CheckInteger(L, 3)))
	}
	data[1] |= maskedBit
	data = append(append(data, key[:]...), payload...)
	mask(data[len(data)-len(payload):], key)
	return codec.PushBytes(L, data)
}

// handshakeKey() returns a fresh Sec-WebSocket-Key.
func handshakeKey(L *lua.LState) int {
	var nonce [nonceSize]byte
	_, _ = rand.Read(nonce[:]) // never fails
	return vm.Return(L, lua.LString(base64.StdEncoding.EncodeToString(nonce[:])))
}

// handshakeAnswer(key) returns the Sec-WebSocket-Accept for a key, or nil if it is no key.
func handshakeAnswer(L *lua.LState) int {
	key, _ := vm.ToString(vm.Arg(L, 1))
	if nonce, err := base64.StdEncoding.DecodeString(key); err != nil || len(nonce) != nonceSize {
		return vm.Return(L, lua.LNil)
	}
	sum := sha1.Sum([]byte(key + handshakeSalt))
	return vm.Return(L, lua.LString(base64.StdEncoding.EncodeToString(sum[:])))
}
