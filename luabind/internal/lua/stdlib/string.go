package stdlib

import (
	"slices"

	lua "github.com/yuin/gopher-lua"

	"luanet/luabind/internal/lua/stdlib/strpack"
	"luanet/luabind/internal/lua/vm"
)

var stringLibrary = &vm.Library{Name: "string", Leaves: stringLeaves, Flat: "byte char len lower sub upper", Functions: vm.Functions{
	"byte": stringByte, "char": stringChar, "dump": stringDump, "find": stringFind, "format": stringFormat,
	"gmatch": stringGmatch, "gsub": stringGsub, "len": stringLen, "lower": stringLower, "match": stringMatch,
	"pack": strpack.Pack, "packsize": strpack.Size, "rep": stringRep, "reverse": stringReverse, "sub": stringSub,
	"unpack": strpack.Unpack, "upper": stringUpper,
}}

var stringMetatable = func() *vm.Library {
	handlers := vm.Functions{}
	for op := vm.Add; op <= vm.IDiv; op++ {
		handlers[op.Event()] = func(L *lua.LState) int { return push(L, stringArith(L, op, vm.Arg(L, 1), vm.Arg(L, 2))) }
	}
	return &vm.Library{Functions: handlers, Constants: withFields(map[string]lua.LValue{}, "__index")}
}()

// toNumber is vm.ToNumber, mindful that a numeral may have any length.
func toNumber(L *lua.LState, v lua.LValue) (lua.LValue, bool) {
	if text, ok := v.(lua.LString); ok {
		vm.Scanned(L, len(text))
	}
	return vm.ToNumber(v)
}

func stringArith(L *lua.LState, op vm.Op, a, b lua.LValue) lua.LValue {
	x, numeric := toNumber(L, a)
	if y, bothAre := toNumber(L, b); numeric && bothAre {
		return vm.Arith(L, op, x, y)
	}
	handler := vm.Metafield(L, b, op.Event())
	if b.Type() == lua.LTString || handler == lua.LNil {
		vm.Raise(L, "attempt to %s a '%s' with a '%s'", op.Event()[2:], vm.TypeName(a), vm.TypeName(b))
	}
	return vm.Apply(L, handler, a, b)
}

const spaces = " \t\n\v\f\r"

var emptyString lua.LValue = lua.LString("")

// oneByteStrings spares a loop over characters its allocations.
var oneByteStrings = func() (values [256]lua.LValue) {
	for c := range values {
		values[c] = lua.LString([]byte{byte(c)})
	}
	return values
}()

// substring shares the bytes of text, unless that would let a small part, such as
// a name cut from a packet, hold on to much more.
func substring(L *lua.LState, text string, start, end int) lua.LValue {
	switch size := end - start; {
	case size <= 0:
		return emptyString
	case size == 1:
		return oneByteStrings[text[start]]
	}
	return lua.LString(vm.Part(L, text[start:end], len(text)))
}

// startOffset turns a Lua position into an offset, which is one past length if the position is further out.
func startOffset(position int64, length int) int {
	if position < 0 {
		return int(max(int64(length)+position, 0))
	}
	return int(min(max(position-1, 0), int64(length)+1))
}

// endOffset turns the Lua position of a last byte into the offset after it.
func endOffset(position int64, length int) int {
	if position < 0 {
		return int(max(int64(length)+position+1, 0))
	}
	return int(min(position, int64(length)))
}

func stringLen(L *lua.LState) int { return pushCount(L, len(vm.CheckString(L, 1))) }

func stringSub(L *lua.LState) int {
	text := vm.CheckString(L, 1)
	start, end := startOffset(vm.CheckInteger(L, 2), len(text)), endOffset(optInteger(L, 3, -1), len(text))
	return push(L, substring(L, text, start, end))
}

func stringByte(L *lua.LState) int {
	text, first := vm.CheckString(L, 1), optInteger(L, 2, 1)
	start, end := startOffset(first, len(text)), endOffset(optInteger(L, 3, first), len(text))
	if end-start > 1 && !vm.Reserve(L, end-start) {
		vm.Raise(L, "string slice too long")
	}
	for at := start; at < end; at++ {
		L.Push(vm.Integer(int64(text[at])))
	}
	return max(end-start, 0)
}

func checkByte(L *lua.LState, n int) byte {
	code := vm.CheckInteger(L, n)
	if uint64(code) > 0xff {
		vm.ArgError(L, n, "value out of range")
	}
	return byte(code)
}

func stringChar(L *lua.LState) int {
	if L.GetTop() == 1 {
		return push(L, oneByteStrings[checkByte(L, 1)])
	}
	text := make([]byte, L.GetTop())
	for i := range text {
		text[i] = checkByte(L, i+1)
	}
	return pushBuilt(L, vm.Bytes(text))
}

func toLower(c byte) byte {
	if 'A' <= c && c <= 'Z' {
		return c + 'a' - 'A'
	}
	return c
}

func toUpper(c byte) byte {
	if 'a' <= c && c <= 'z' {
		return c - ('a' - 'A')
	}
	return c
}

func stringLower(L *lua.LState) int { return changeCase(L, 'A') }
func stringUpper(L *lua.LState) int { return changeCase(L, 'a') }

// changeCase gives the other case to the letters of the alphabet that starts at first.
func changeCase(L *lua.LState, first byte) int {
	text := vm.CopyText(L, vm.CheckString(L, 1))
	for i, c := range text {
		if c-first <= 'z'-'a' {
			text[i] = c ^ ('a' - 'A')
		}
		vm.PollAt(L, i)
	}
	return pushBuilt(L, vm.Bytes(text))
}

func stringReverse(L *lua.LState) int {
	text := vm.CopyText(L, vm.CheckString(L, 1))
	slices.Reverse(text)
	return pushBuilt(L, vm.Bytes(text))
}

// repeatChunk is the size from which string.rep copies the same block again, which stays in the cache.
const repeatChunk = 1 << 20

func stringRep(L *lua.LState) int {
	piece, count, separator := vm.CheckString(L, 1), vm.CheckInteger(L, 2), optString(L, 3, "")
	period := len(piece) + len(separator)
	if count <= 0 || period == 0 {
		return push(L, emptyString)
	}
	size := int(min(count, vm.MaxString+2))*period - len(separator)
	text := vm.AppendText(L, vm.NewText(L, size), piece)
	if count > 1 {
		text = vm.AppendText(L, text, separator)
	}
	for block := len(text); len(text) < size; {
		if text = vm.AppendText(L, text, vm.Bytes(text[:min(block, size-len(text))])); block < repeatChunk {
			block = len(text)
		}
	}
	return pushBuilt(L, vm.Bytes(text))
}
