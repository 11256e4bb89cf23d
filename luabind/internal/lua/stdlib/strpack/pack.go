package strpack

import (
	"math"
	"strings"

	lua "github.com/yuin/gopher-lua"

	"luanet/luabind/internal/lua/vm"
)

// Pack is string.pack.
func Pack(L *lua.LState) int {
	var scratch [128]byte
	data, arg := scratch[:0], 1
	for l := newLayout(L); l.more(); {
		f := l.next()
		size := f.padding(len(data)) + f.size
		if vm.CheckSize(L, len(data)+size); size > len(scratch) {
			vm.Afford(L, len(data)+size)
		}
		data = append(data, make([]byte, size)...)
		if f.kind == filler {
			continue
		}
		arg++
		if tail := l.fill(f, data[len(data)-f.size:], arg); tail != "" {
			data = vm.AppendText(L, data, tail)
		}
		if f.kind == zeroEndedText {
			data = append(data, 0)
		}
	}
	vm.Charge(L, len(data))
	return vm.Return(L, lua.LString(vm.CloneText(L, vm.Bytes(data))))
}

// fill writes an argument into the field's room, and returns the text that follows it, if any.
func (l *layout) fill(f field, room []byte, arg int) string {
	L, bits := l.L, 8*f.size
	switch f.kind {
	case signed:
		n := vm.CheckInteger(L, arg)
		if n>>(bits-1) != n>>63 {
			vm.ArgError(L, arg, "integer overflow")
		}
		l.put(room, uint64(n), byte(n>>63))
	case unsigned:
		n := uint64(vm.CheckInteger(L, arg))
		if n>>bits != 0 {
			vm.ArgError(L, arg, "unsigned overflow")
		}
		l.put(room, n, 0)
	case float:
		if x := vm.CheckFloat(L, arg); f.size == 4 {
			l.put(room, uint64(math.Float32bits(float32(x))), 0)
		} else {
			l.put(room, math.Float64bits(x), 0)
		}
	case fixedText:
		if text := vm.CheckString(L, arg); copy(room, text) < len(text) {
			vm.ArgError(L, arg, "string longer than given size")
		}
	case countedText:
		text := vm.CheckString(L, arg)
		if len(text)>>bits != 0 {
			vm.ArgError(L, arg, "string length does not fit in given size")
		}
		l.put(room, uint64(len(text)), 0)
		return text
	default:
		text := vm.CheckString(L, arg)
		if strings.IndexByte(text, 0) >= 0 {
			vm.ArgError(L, arg, "string contains zeros")
		}
		return text
	}
	return ""
}

// put writes n, and extension in the bytes beyond its eight.
func (l *layout) put(room []byte, n uint64, extension byte) {
	for i := range room {
		room[l.place(i, len(room))] = byte(n)
		n = n>>8 | uint64(extension)<<56
	}
}
