package pb

import (
	"encoding/hex"
	"fmt"
	"slices"
	"strings"

	lua "github.com/yuin/gopher-lua"
	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/reflect/protoreflect"

	"luanet/luabind/internal/lua/codec"
	"luanet/luabind/internal/lua/vm"
)

// toData returns the bytes of a string, a buffer or a slice.
func toData(value lua.LValue) (string, bool) {
	if text, ok := value.(lua.LString); ok {
		return string(text), true
	}
	if b, ok := vm.ToObject[*buffer](value); ok {
		return string(b.data), true
	}
	if s, ok := vm.ToObject[*slice](value); ok {
		return vm.Bytes(s.data[s.at:]), true
	}
	return "", false
}

func checkData(L *lua.LState, n int) string {
	data, ok := toData(vm.Arg(L, n))
	if !ok {
		vm.TypeError(L, n, "string/buffer/slice")
	}
	return data
}

// fromEnd turns a negative position into one counted from 1.
func fromEnd(position int64, length int) int64 {
	if position < 0 {
		return max(position+int64(length)+1, 0)
	}
	return position
}

// checkRange reads arguments n and n+1 as string.sub does, and returns Go's bounds.
func checkRange(L *lua.LState, n, length int) (start, end int) {
	end = int(min(fromEnd(vm.Opt(L, n+1, vm.CheckInteger, -1), length), int64(length)))
	return int(min(max(fromEnd(vm.Opt(L, n, vm.CheckInteger, 1), length), 1)-1, int64(end))), end
}

func checkPart(L *lua.LState) string {
	data := checkData(L, 1)
	start, end := checkRange(L, 2, len(data))
	return data[start:end]
}

func result(L *lua.LState) int { return codec.PushBytes(L, vm.CopyText(L, checkPart(L))) }

func toHex(L *lua.LState) int {
	vm.CheckSize(L, 3*len(checkPart(L)))
	return codec.PushBytes(L, fmt.Appendf(nil, "% X", checkPart(L)))
}

// fromHex skips what is not a digit, and an odd one at the end.
func fromHex(L *lua.LState) int {
	digits := slices.DeleteFunc([]byte(checkPart(L)), func(c byte) bool { return strings.IndexByte("0123456789abcdefABCDEF", c) < 0 })
	data, _ := hex.AppendDecode(nil, digits[:len(digits)&^1])
	return codec.PushBytes(L, data)
}

// openClass pushes the methods of a class as a module, which makes an object when it is called.
func openClass(L *lua.LState, class *vm.Class, construct lua.LGFunction) int {
	module := vm.GetString(class.Metatable(L), "__index").(*lua.LTable)
	vm.SetString(module, "new", vm.Function(class.Name+".new", construct))
	vm.SetMetatable(L, module, vm.NewShape("__call").New(vm.Function(class.Name, func(L *lua.LState) int {
		L.Remove(1)
		return construct(L)
	})))
	return vm.Return(L, module)
}

type buffer struct{ data []byte }

var bufferClass = vm.Class{
	Name: "pb.Buffer",
	Methods: vm.Functions{
		"reset": resetBuffer, "delete": resetBuffer, "pack": packFormat, "result": result, "tohex": toHex, "fromhex": fromHex,
	},
	Metamethods: vm.Functions{"__len": func(L *lua.LState) int { return vm.PushInteger(L, int64(len(checkBuffer(L).data))) }},
}

// OpenBuffer pushes pb.buffer.
func OpenBuffer(L *lua.LState) int {
	return openClass(L, &bufferClass, func(L *lua.LState) int {
		return vm.Return(L, bufferClass.New(L, concatenate(L, 1)))
	})
}

func checkBuffer(L *lua.LState) *buffer { return vm.CheckObject[*buffer](L, 1, "pb.Buffer") }

func (b *buffer) append(L *lua.LState, data string) {
	vm.Charge(L, len(data))
	b.data = vm.AppendText(L, b.data, data)
}

func concatenate(L *lua.LState, first int) *buffer {
	b := &buffer{}
	for n := first; n <= L.GetTop(); n++ {
		b.append(L, checkData(L, n))
	}
	return b
}

func resetBuffer(L *lua.LState) int {
	checkBuffer(L).data = concatenate(L, 2).data
	return vm.Return(L, vm.Arg(L, 1))
}

// rawKinds are the format letters that name a wire type.
var rawKinds = map[byte]protoreflect.Kind{'v': protoreflect.Uint64Kind, 'd': protoreflect.Fixed32Kind, 'q': protoreflect.Fixed64Kind}

func checkLetter(L *lua.LState, letter byte) protoreflect.Kind {
	if kind, ok := rawKinds[letter]; ok {
		return kind
	}
	kind := protoreflect.Kind(strings.IndexByte(formatLetters, letter))
	if !kind.IsValid() || kind == protoreflect.GroupKind {
		vm.ArgError(L, 1, "invalid formater: '%c'", letter)
	}
	return kind
}

// packFormat adds to the buffer in argument 1 and returns it. Without a buffer it returns a string.
func packFormat(L *lua.LState) int {
	b, onBuffer := vm.ToObject[*buffer](vm.Arg(L, 1))
	if !onBuffer {
		b = &buffer{}
		b.pack(L, 1)
		return codec.PushBytes(L, b.data)
	}
	b.pack(L, 2)
	return vm.Return(L, vm.Arg(L, 1))
}

// pack takes a format in argument n, and its values after that.
func (b *buffer) pack(L *lua.LState, n int) {
	var open []int // where the contents of each unclosed bracket begin
	for _, letter := range []byte(vm.CheckString(L, n)) {
		vm.CheckSize(L, len(b.data))
		switch letter {
		case '(':
			b.data = append(b.data, 0)
			if open = append(open, len(b.data)); len(open) > maxDepth {
				vm.ArgError(L, 1, "format level overflow")
			}
		case ')':
			if len(open) == 0 {
				vm.ArgError(L, 1, "unexpected ')' in format")
			}
			b.data, open = fillLength(b.data, open[len(open)-1]), open[:len(open)-1]
		default:
			n++
			b.packValue(L, letter, n)
		}
	}
	if len(open) > 0 {
		vm.ArgError(L, 2, "unmatch '(' in format")
	}
}

func (b *buffer) packValue(L *lua.LState, letter byte, n int) {
	switch letter {
	case 'c':
		b.append(L, checkData(L, n))
	case '#':
		start := checkInteger(L, n)
		if start > uint64(len(b.data)) {
			vm.Raise(L, "encode bytes failed: offset %d is beyond the buffer", start)
		}
		b.data = slices.Insert(b.data, int(start), protowire.AppendVarint(nil, uint64(len(b.data))-start)...)
	default:
		kind := checkLetter(L, letter)
		if _, raw := rawKinds[letter]; raw {
			checkInteger(L, n)
		}
		data, _ := appendScalar(b.data, kind, vm.Arg(L, n))
		if data == nil {
			vm.ArgError(L, n, "%s expected for type '%s', got %s", expectedFor(kind), kind, vm.TypeName(vm.Arg(L, n)))
		}
		vm.Charge(L, len(data)-len(b.data))
		b.data = data
	}
}
