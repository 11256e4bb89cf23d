package strpack

import (
	"math"
	"strings"

	lua "github.com/yuin/gopher-lua"

	"luanet/luabind/internal/lua/vm"
)

// Unpack is string.unpack.
func Unpack(L *lua.LState) int {
	l, data := newLayout(L), vm.CheckString(L, 2)
	position := vm.Opt(L, 3, vm.CheckInteger, 1)
	if position < 0 {
		position += int64(len(data)) + 1
	}
	if position > int64(len(data))+1 {
		vm.ArgError(L, 3, "initial position out of string")
	}
	rest, base := data[max(position, 1)-1:], L.GetTop()
	for l.more() {
		f := l.next()
		_, rest = l.cut(rest, uint64(f.padding(len(data)-len(rest))))
		if !vm.Reserve(L, 2) {
			vm.Raise(L, "stack overflow (too many results)")
		}
		rest = l.push(f, rest)
	}
	vm.PushInteger(L, int64(len(data)-len(rest)+1))
	return L.GetTop() - base
}

func (l *layout) cut(data string, size uint64) (head, rest string) {
	if size > uint64(len(data)) {
		vm.ArgError(l.L, 2, "data string too short")
	}
	return data[:size], data[size:]
}

// push pushes the field that data starts with, and returns the rest.
func (l *layout) push(f field, data string) string {
	L := l.L
	head, rest := l.cut(data, uint64(f.size))
	switch f.kind {
	case filler:
		return rest
	case signed, unsigned:
		vm.PushInteger(L, l.integer(head, f.kind == signed))
		return rest
	case float:
		if bits := l.integer(head, false); f.size == 4 {
			L.Push(vm.Float(L, float64(math.Float32frombits(uint32(bits)))))
		} else {
			L.Push(vm.Float(L, math.Float64frombits(uint64(bits))))
		}
		return rest
	case countedText:
		head, rest = l.cut(rest, uint64(l.integer(head, false)))
	case zeroEndedText:
		var ended bool
		if head, rest, ended = strings.Cut(rest, "\x00"); !ended {
			vm.Scanned(L, len(data))
			vm.ArgError(L, 2, "unfinished string for format 'z'")
		}
	}
	// A copy, so that a kept field does not keep its whole packet.
	vm.Charge(L, len(head))
	L.Push(lua.LString(vm.CloneText(L, head)))
	return rest
}

func (l *layout) integer(data string, isSigned bool) int64 {
	var n int64
	size := min(len(data), wordSize)
	for i := range size {
		n |= int64(data[l.place(i, len(data))]) << (8 * i)
	}
	extension := byte(0)
	if isSigned {
		spare := 64 - 8*size
		n = n << spare >> spare
		extension = byte(n >> 63)
	}
	for i := size; i < len(data); i++ {
		if data[l.place(i, len(data))] != extension {
			vm.Raise(l.L, "%d-byte integer does not fit into Lua Integer", len(data))
		}
	}
	return n
}
