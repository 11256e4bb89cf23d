// Package zlib is the module zlib, with the API of lua-zlib, in which a stream is a function.
//
// The deflate format is klauspost/compress's, because the standard library can neither write with a
// small window nor hand over a block as soon as it ends. This package adds the zlib and gzip wrappers.
package zlib

import (
	"fmt"
	"hash"
	"hash/adler32"
	"hash/crc32"

	lua "github.com/yuin/gopher-lua"

	"luanet/luabind/internal/lua/codec"
	"luanet/luabind/internal/lua/vm"
)

// Library is zlib.
var Library = &vm.Library{
	Name: "zlib",
	Functions: vm.Functions{
		"deflate": newDeflate, "inflate": newInflate, "compress": compress, "decompress": decompress,
		"adler32": adler.open, "crc32": crc.open,
		// The release of zlib whose behaviour this follows. Like the checksums, they are floats in lua-zlib.
		"version": func(L *lua.LState) int { return vm.Return(L, lua.LNumber(1), lua.LNumber(3), lua.LNumber(1)) },
	},
	Constants: map[string]lua.LValue{
		"_VERSION":       lua.LString("lua-zlib 1.3"),
		"NO_COMPRESSION": vm.Integer(0), "BEST_SPEED": vm.Integer(1), "BEST_COMPRESSION": vm.Integer(9), "DEFAULT_COMPRESSION": vm.Integer(-1),
		"DEFAULT_STRATEGY": vm.Integer(0), "FILTERED": vm.Integer(1), "HUFFMAN_ONLY": vm.Integer(2), "RLE": vm.Integer(3), "FIXED": vm.Integer(4),
		"MINIMUM_MEMLEVEL": vm.Integer(1), "DEFAULT_MEMLEVEL": vm.Integer(8), "MAXIMUM_MEMLEVEL": vm.Integer(9),
		"MINIMUM_WINDOWBITS": vm.Integer(8), "DEFAULT_WINDOWBITS": vm.Integer(fullWindow), "MAXIMUM_WINDOWBITS": vm.Integer(fullWindow),
		"GZIP_WINDOWBITS": vm.Integer(16), "RAW_WINDOWBITS": vm.Integer(-1),
	},
}

const (
	fullWindow = 15 // bits
	// pieceSize is the bytes that are handled between two polls.
	pieceSize = 32 << 10
)

// A wrapper is what surrounds the deflate data.
type wrapper uint8

const (
	zlibWrapper wrapper = iota
	gzipWrapper
	eitherWrapper
	noWrapper
)

// splitWindow takes apart zlib's windowBits, which also chooses the wrapper.
func splitWindow(window int64) (w wrapper, bits int64) {
	if window < 0 || window >= 48 {
		return noWrapper, -window
	}
	return wrapper(window >> 4), window & 15
}

func (w wrapper) newSum() hash.Hash32 {
	if w == gzipWrapper {
		return crc32.NewIEEE()
	}
	return adler32.New()
}

// fail raises with no position, since programs match the first word.
func fail(format string, args ...any) { vm.Throw(lua.LString(fmt.Sprintf(format, args...))) }

// progress is what both kinds of stream keep.
type progress struct {
	in, out int64
	ended   bool
	// busy stays set if a call raises halfway, as the stream cannot go on from there.
	busy bool
}

// begin returns the input of a call, or false for a call without input on a stream that has ended.
func (p *progress) begin(L *lua.LState, name string) (input string, open bool) {
	input = vm.Opt(L, 1, vm.CheckString, "")
	if p.busy {
		fail("IllegalState: calling %s function when an earlier call failed", name)
	} else if p.ended && vm.Arg(L, 1) != lua.LNil {
		fail("IllegalState: calling %s function when stream was previously closed", name)
	}
	return input, !p.ended
}

func (p *progress) answer(L *lua.LState, output []byte) int {
	return codec.PushBytes(L, output) + vm.Return(L, lua.LBool(p.ended), vm.Integer(p.in), vm.Integer(p.out))
}

func answerClosed(L *lua.LState) int { return vm.Return(L, lua.LString(""), lua.LTrue) }

// refuseFileStream names the undocumented form that some builds of lua-zlib take over from lzlib.
func refuseFileStream(L *lua.LState) {
	if _, ok := vm.ToNumber(vm.Arg(L, 1)); !ok && vm.Arg(L, 1) != lua.LNil {
		vm.ArgError(L, 1, "number expected, got %s; lzlib's streams with read and write are not supported", vm.TypeName(vm.Arg(L, 1)))
	}
}

// pushStream pushes call as a function, with a userdata that shows the stream to the sweep.
func pushStream(L *lua.LState, name string, stream any, call lua.LGFunction) int {
	return vm.Return(L, vm.Closure(name, call, streamClass.New(L, stream)))
}

var streamClass = vm.Class{Name: "zlib.stream"}
