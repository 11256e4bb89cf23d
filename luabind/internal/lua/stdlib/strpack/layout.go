// Package strpack is string.pack, string.unpack and string.packsize, with the
// sizes of a 64-bit little-endian machine.
package strpack

import (
	"math"

	lua "github.com/yuin/gopher-lua"

	"luanet/luabind/internal/lua/vm"
)

const (
	wordSize       = 8
	maxIntegerSize = 16
)

type kind uint8

const (
	filler kind = iota // takes no value
	signed
	unsigned
	float
	fixedText
	countedText // size is that of the count
	zeroEndedText
)

// A field is one option of a format.
type field struct {
	kind  kind
	size  int
	align int // 0 or 1 for none
}

// padding returns the bytes that go before the field at an offset.
func (f field) padding(offset int) int { return -offset & max(f.align-1, 0) }

var simpleFields = [256]field{
	'b': {kind: signed, size: 1}, 'B': {kind: unsigned, size: 1},
	'h': {kind: signed, size: 2}, 'H': {kind: unsigned, size: 2},
	'l': {kind: signed, size: 8}, 'L': {kind: unsigned, size: 8},
	'j': {kind: signed, size: 8}, 'J': {kind: unsigned, size: 8}, 'T': {kind: unsigned, size: 8},
	'f': {kind: float, size: 4}, 'd': {kind: float, size: 8}, 'n': {kind: float, size: 8},
	'x': {kind: filler, size: 1}, 'z': {kind: zeroEndedText},
}

// A layout reads the format in argument 1, a field at a time.
type layout struct {
	L         *lua.LState
	rest      string
	bigEndian bool
	maxAlign  int
	pacer     vm.Pacer
}

func newLayout(L *lua.LState) layout { return layout{L: L, rest: vm.CheckString(L, 1), maxAlign: 1} }

func (l *layout) more() bool { return l.rest != "" && l.rest[0] != 0 }

func (l *layout) next() field {
	l.pacer.Step(l.L)
	alignOnly := l.rest[0] == 'X'
	f := l.option()
	if alignOnly {
		if l.more() {
			f = l.option()
		}
		if f.size == 0 || f.kind == fixedText {
			vm.ArgError(l.L, 1, "invalid next option for option 'X'")
		}
	}
	if f.kind != fixedText {
		f.align = min(f.size, l.maxAlign)
	}
	if f.align&(f.align-1) != 0 {
		vm.ArgError(l.L, 1, "format asks for alignment not power of 2")
	}
	if alignOnly {
		return field{align: f.align}
	}
	return f
}

func (l *layout) option() field {
	letter := l.rest[0]
	l.rest = l.rest[1:]
	switch letter {
	case 'i':
		return field{kind: signed, size: l.integerSize(4)}
	case 'I':
		return field{kind: unsigned, size: l.integerSize(4)}
	case 's':
		return field{kind: countedText, size: l.integerSize(wordSize)}
	case 'c':
		size := l.number(-1)
		if size < 0 {
			vm.Raise(l.L, "missing size for format option 'c'")
		}
		return field{kind: fixedText, size: size}
	case '<', '=', '>':
		l.bigEndian = letter == '>'
	case '!':
		l.maxAlign = l.integerSize(wordSize)
	case ' ', 'X':
	default:
		if simpleFields[letter] == (field{}) {
			vm.Raise(l.L, "invalid format option '%s'", []byte{letter})
		}
	}
	return simpleFields[letter]
}

// number reads as many digits as fit in 31 bits.
func (l *layout) number(otherwise int) int {
	n, length := 0, 0
	for ; length < len(l.rest) && l.rest[length]-'0' <= 9 && n <= (math.MaxInt32-9)/10; length++ {
		n = n*10 + int(l.rest[length]-'0')
	}
	if l.rest = l.rest[length:]; length == 0 {
		return otherwise
	}
	return n
}

func (l *layout) integerSize(otherwise int) int {
	size := l.number(otherwise)
	if size < 1 || size > maxIntegerSize {
		vm.Raise(l.L, "integral size (%d) out of limits [1,%d]", size, maxIntegerSize)
	}
	return size
}

// place returns where byte i of an integer goes, counting from the least significant.
func (l *layout) place(i, size int) int {
	if l.bigEndian {
		return size - 1 - i
	}
	return i
}

// Size is string.packsize.
func Size(L *lua.LState) int {
	total := 0
	for l := newLayout(L); l.more(); {
		f := l.next()
		if f.kind == countedText || f.kind == zeroEndedText {
			vm.ArgError(L, 1, "variable-length format")
		}
		if total += f.padding(total) + f.size; total > math.MaxInt32 {
			vm.ArgError(L, 1, "format result too large")
		}
	}
	return vm.PushInteger(L, int64(total))
}
