package stdlib

import (
	"math"
	"math/bits"
	"unicode/utf8"

	lua "github.com/yuin/gopher-lua"

	"luanet/luabind/internal/lua/vm"
)

var utf8Library = &vm.Library{
	Name: "utf8",
	Functions: vm.Functions{
		"char": utf8Char, "codepoint": utf8CodePoint, "codes": utf8Codes, "len": utf8Len, "offset": utf8Offset,
	},
	Constants: map[string]lua.LValue{"charpattern": lua.LString("[\x00-\x7F\xC2-\xFD][\x80-\xBF]*")},
}

const invalidUTF8 = "invalid UTF-8 code"

// encodedSize follows the first UTF-8, whose six bytes reach 31 bits. Go stops at Unicode's range.
func encodedSize(code uint32) int {
	if code < utf8.RuneSelf {
		return 1
	}
	return (bits.Len32(code) + 3) / 5
}

func appendCode(text []byte, code uint32) []byte {
	size := encodedSize(code)
	if size == 1 {
		return append(text, byte(code))
	}
	text = append(text, ^byte(0xff>>size)|byte(code>>(6*(size-1))))
	for shift := 6 * (size - 2); shift >= 0; shift -= 6 {
		text = append(text, 0x80|byte(code>>shift)&0x3f)
	}
	return text
}

// decode returns the character that text starts with, or a size of 0 if it is invalid.
func decode(text string, lax bool) (code uint32, size int) {
	size = bits.LeadingZeros8(^text[0])
	if size == 0 {
		return uint32(text[0]), 1
	}
	if size == 1 || size > min(6, len(text)) {
		return 0, 0
	}
	code = uint32(text[0] & (0xff >> size))
	for at := 1; at < size; at++ {
		if !continues(text, at) {
			return 0, 0
		}
		code = code<<6 | uint32(text[at]&0x3f)
	}
	if encodedSize(code) != size || !lax && !utf8.ValidRune(rune(code)) {
		return 0, 0
	}
	return code, size
}

func continues(text string, at int) bool { return at < len(text) && !utf8.RuneStart(text[at]) }

// optPosition reads a position, where a negative one counts from the end.
func optPosition(L *lua.LState, n int, otherwise int64, text string) int64 {
	position := optInteger(L, n, otherwise)
	if position < 0 {
		return max(int64(len(text))+position+1, 0)
	}
	return position
}

func utf8Char(L *lua.LState) int {
	var scratch [scratchSize]byte
	text := scratch[:0]
	for arg := 1; arg <= L.GetTop(); arg++ {
		code := vm.CheckInteger(L, arg)
		if uint64(code) > math.MaxInt32 {
			vm.ArgError(L, arg, "value out of range")
		}
		text = appendCode(text, uint32(code))
	}
	return pushBuilt(L, string(text))
}

func utf8Len(L *lua.LState) int {
	text, lax := vm.CheckString(L, 1), lua.LVAsBool(vm.Arg(L, 4))
	first, last := optPosition(L, 2, 1, text), optPosition(L, 3, -1, text)
	if first < 1 || first-1 > int64(len(text)) {
		vm.ArgError(L, 2, "initial position out of bounds")
	}
	if last > int64(len(text)) {
		vm.ArgError(L, 3, "final position out of bounds")
	}
	count := 0
	for at := int(first - 1); at < int(last); count++ {
		_, size := decode(text[at:], lax)
		if size == 0 {
			return push(L, lua.LNil) + pushCount(L, at+1)
		}
		at += size
		vm.PollAt(L, count)
	}
	return pushCount(L, count)
}

func utf8CodePoint(L *lua.LState) int {
	text, lax := vm.CheckString(L, 1), lua.LVAsBool(vm.Arg(L, 4))
	first := optPosition(L, 2, 1, text)
	last := optPosition(L, 3, first, text)
	if first < 1 {
		vm.ArgError(L, 2, "out of bounds")
	}
	if last > int64(len(text)) {
		vm.ArgError(L, 3, "out of bounds")
	}
	count := 0
	for at := first - 1; at < last; count++ {
		code, size := decode(text[at:], lax)
		if size == 0 {
			vm.Raise(L, invalidUTF8)
		}
		if !vm.Reserve(L, 1) {
			vm.Raise(L, "string slice too long")
		}
		vm.PushInteger(L, int64(code))
		at += int64(size)
	}
	return count
}

func utf8Offset(L *lua.LState) int {
	text, n, origin := vm.CheckString(L, 1), vm.CheckInteger(L, 2), int64(1)
	if n < 0 {
		origin = int64(len(text)) + 1
	}
	if origin = optPosition(L, 3, origin, text); origin < 1 || origin-1 > int64(len(text)) {
		vm.ArgError(L, 3, "position out of bounds")
	}
	at := int(origin - 1)
	if n != 0 && continues(text, at) {
		vm.Raise(L, "initial position is a continuation byte")
	}
	for n == 0 && at > 0 && continues(text, at) {
		at--
	}
	for n < 0 && at > 0 {
		if at--; at == 0 || !continues(text, at) {
			n++
		}
	}
	for n > 1 && at < len(text) {
		if at++; !continues(text, at) {
			n--
		}
	}
	vm.Scanned(L, max(at-int(origin), int(origin)-at))
	if n < 0 || n > 1 {
		return push(L, lua.LNil)
	}
	return pushCount(L, at+1)
}

var strictCodes, laxCodes = codesIterator(false), codesIterator(true)

func codesIterator(lax bool) lua.LValue {
	return vm.Function("", func(L *lua.LState) int {
		text := vm.CheckString(L, 1)
		previous, _ := vm.ToInteger(vm.Arg(L, 2))
		at := int(min(uint64(previous), uint64(len(text))))
		for continues(text, at) {
			at++
		}
		if at == len(text) {
			return 0
		}
		code, size := decode(text[at:], lax)
		if size == 0 || continues(text, at+size) {
			vm.Raise(L, invalidUTF8)
		}
		return pushCount(L, at+1) + vm.PushInteger(L, int64(code))
	})
}

func utf8Codes(L *lua.LState) int {
	if continues(vm.CheckString(L, 1), 0) {
		vm.ArgError(L, 1, invalidUTF8)
	}
	iterator := strictCodes
	if lua.LVAsBool(vm.Arg(L, 2)) {
		iterator = laxCodes
	}
	return vm.Return(L, iterator, vm.Arg(L, 1), vm.Integer(0))
}
