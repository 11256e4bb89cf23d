package pb

import (
	lua "github.com/yuin/gopher-lua"
	"google.golang.org/protobuf/encoding/protowire"

	"luanet/luabind/internal/lua/vm"
)

// A view is a part of a slice's bytes, from start to the end of the reader's data. The bytes never change.
type view struct {
	reader
	start int
}

// A slice reads its innermost view, and can go back to those around it.
type slice struct {
	view
	outer []view
}

var sliceClass = vm.Class{
	Name: "pb.Slice",
	Methods: vm.Functions{
		"reset": resetSlice, "delete": resetSlice, "unpack": unpackFormat, "enter": enterView, "leave": leaveView, "level": viewLevel,
		"result": result, "tohex": toHex, "fromhex": fromHex,
	},
	Metamethods: vm.Functions{"__len": func(L *lua.LState) int {
		s := checkSlice(L)
		return vm.PushInteger(L, int64(len(s.data)-s.at))
	}},
}

// OpenSlice pushes pb.slice.
func OpenSlice(L *lua.LState) int {
	return openClass(L, &sliceClass, func(L *lua.LState) int { return vm.Return(L, sliceClass.New(L, new(sliceOf(L, 1)))) })
}

func checkSlice(L *lua.LState) *slice { return vm.CheckObject[*slice](L, 1, "pb.Slice") }

func wholeSlice(L *lua.LState, data string) slice {
	vm.Charge(L, len(data))
	whole := view{reader: reader{data: []byte(data)}}
	return slice{whole, []view{whole}}
}

func newSlice(L *lua.LState, data string) lua.LValue {
	return sliceClass.New(L, new(wholeSlice(L, data)))
}

// sliceOf takes data and a range from argument n on.
func sliceOf(L *lua.LState, n int) slice {
	if vm.Arg(L, n) == lua.LNil {
		return slice{}
	}
	s := wholeSlice(L, checkData(L, n))
	start, end := checkRange(L, n+1, len(s.data))
	s.reader = reader{s.data[:end], start}
	return s
}

func resetSlice(L *lua.LState) int {
	*checkSlice(L) = sliceOf(L, 2)
	return vm.Return(L, vm.Arg(L, 1))
}

// enterView narrows the slice to a range, or else to the next value that has a length.
func enterView(L *lua.LState) int {
	s := checkSlice(L)
	var inner reader
	if vm.Arg(L, 2) == lua.LNil {
		inner = s.delimited(L)
	} else {
		start, end := checkRange(L, 2, len(s.data)-s.start)
		inner = reader{s.data[:s.start+end], s.start + start}
	}
	s.view, s.outer = view{inner, inner.at}, append(s.outer, s.view)
	return vm.Return(L, vm.Arg(L, 1))
}

func leaveView(L *lua.LState) int {
	s := checkSlice(L)
	count := fromEnd(vm.Opt(L, 2, vm.CheckInteger, 1), len(s.outer))
	if count > int64(len(s.outer)) {
		vm.ArgError(L, 2, "level (%d) exceed max level %d", count, len(s.outer))
	}
	if level := len(s.outer) - int(count); count > 0 {
		s.view, s.outer = s.outer[level], s.outer[:max(level, 1)]
	}
	return vm.Return(L, vm.Arg(L, 1), vm.Integer(int64(len(s.outer))))
}

// viewLevel returns the number of levels, or the position, start and end of one of them.
func viewLevel(L *lua.LState) int {
	s := checkSlice(L)
	if vm.Arg(L, 2) == lua.LNil {
		return vm.PushInteger(L, int64(len(s.outer)))
	}
	v, level := s.view, fromEnd(vm.CheckInteger(L, 2), len(s.outer))
	if level > int64(len(s.outer)) {
		return 0
	} else if level < int64(len(s.outer)) {
		v = s.outer[level]
	}
	return vm.Return(L, vm.Integer(int64(v.at+1)), vm.Integer(int64(v.start+1)), vm.Integer(int64(len(v.data))))
}

// unpackFormat reads from a slice, or from the start of a string or a buffer. At the end it gives nil and stops.
func unpackFormat(L *lua.LState) int {
	s, ok := vm.ToObject[*slice](vm.Arg(L, 1))
	if !ok {
		s = new(wholeSlice(L, checkData(L, 1)))
	}
	top, n := L.GetTop(), 2
	operand := func() int64 {
		if n++; n > top {
			vm.ArgError(L, 1, "format argument exceed")
		}
		return vm.CheckInteger(L, n)
	}
	for _, letter := range []byte(vm.CheckString(L, 2)) {
		length, position := len(s.data)-s.start, int64(s.at-s.start+1)
		switch {
		case letter == '@':
			vm.Return(L, vm.Integer(position))
		case letter == '*':
			s.seek(fromEnd(operand(), length))
		case letter == '+':
			s.seek(position + min(operand(), int64(length)))
		case !s.more():
			vm.Return(L, lua.LNil)
			return L.GetTop() - top
		case letter == 'c':
			count := operand()
			if uint64(count) > uint64(len(s.data)-s.at) {
				vm.Raise(L, "invalid sub string at offset %d", position)
			}
			vm.Return(L, lua.LString(s.data[s.at:][:count]))
			s.at += int(count)
		case letter == 's':
			text, size := protowire.ConsumeString(s.data[s.at:])
			s.advance(L, size, "bytes")
			vm.Return(L, lua.LString(text))
		default:
			vm.Return(L, s.scalar(L, checkLetter(L, letter), stateOf(L).integers))
		}
	}
	return L.GetTop() - top
}

func (v *view) seek(position int64) {
	v.at = v.start + int(min(max(position, 1)-1, int64(len(v.data)-v.start)))
}
