package vm

import lua "github.com/yuin/gopher-lua"

// Compiled code calls these where the VM has no instruction, or one that differs
// from Lua 5.4. There are more in loop.go and close.go.

// OpLen(v) returns #v. The VM's LEN stops at arrayLimit.
var OpLen = Operator("len", func(L *lua.LState) int {
	L.Push(Len(L, Arg(L, 1)))
	return 1
})

// OpConcat(...) joins its arguments. The VM's CONCAT formats numbers as Go does.
var OpConcat = Operator("concat", func(L *lua.LState) int {
	for args := Args(L); len(args) > 1; args = Args(L) {
		last := len(args) - 1
		first, size := len(args), 0
		for ; first > 0; first-- {
			if text, ok := args[first-1].(lua.LString); ok {
				size += len(text)
			} else if IsNumber(args[first-1]) {
				size += typicalNumberWidth
			} else {
				break
			}
		}
		var joined lua.LValue
		if first < last {
			joined = join(L, args[first:], size)
		} else {
			first = last - 1
			joined = concatObjects(L, args[first], args[last], first)
		}
		L.SetTop(first)
		L.Push(joined)
	}
	return 1
})

const typicalNumberWidth = 8

func join(L *lua.LState, parts []lua.LValue, size int) lua.LValue {
	if size > MaxString {
		Raise(L, "string length overflow")
	}
	text := make([]byte, 0, size)
	for _, part := range parts {
		if s, ok := part.(lua.LString); ok {
			text = append(text, s...)
		} else {
			text = AppendNumber(text, part)
		}
	}
	Charge(L, size)
	return lua.LString(Bytes(text))
}

func concatObjects(L *lua.LState, a, b lua.LValue, slot int) lua.LValue {
	if handler := binaryHandler(L, "__concat", a, b); handler != lua.LNil {
		return Apply(L, handler, a, b)
	}
	if _, ok := ToString(a); ok {
		a, slot = b, slot+1
	}
	operandError(L, "concatenate", a, slot)
	return nil
}

// ConstantRadix is the base of the index that OpConstant takes.
const ConstantRadix = 1 << 12

// OpConstant(high, low) returns a constant of its caller that no instruction can index.
var OpConstant = Operator("constant", func(L *lua.LState) int {
	args := Args(L)
	index := int(args[0].(lua.LNumber))*ConstantRadix + int(args[1].(lua.LNumber))
	args[1] = CurrentFrame(L).Parent.Fn.Proto.Constants[index]
	return 1
})

// OpRecord(shape, ...) returns a table of those fields. shape is a Light that holds a Shape.
var OpRecord = Operator("record", func(L *lua.LState) int {
	args := Args(L)
	args[len(args)-1] = args[0].(*Light).Value.(Shape).New(args[1:]...)
	return 1
})
