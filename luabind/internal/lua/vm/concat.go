package vm

import (
	"slices"

	lua "github.com/yuin/gopher-lua"
)

// widestNumber is the longest text of an integer or a float.
const widestNumber = 24

// A shortString has its bytes in the same allocation as the header that an LValue points at.
type shortString[T any] struct {
	text  string
	bytes T
}

// newString returns a copy of text as a value.
func newString(text []byte) lua.LValue {
	switch size := len(text); {
	case size <= 16:
		s := &shortString[[16]byte]{}
		s.text = Bytes(s.bytes[:copy(s.bytes[:], text)])
		return stringAt(&s.text)
	case size <= 48:
		s := &shortString[[48]byte]{}
		s.text = Bytes(s.bytes[:copy(s.bytes[:], text)])
		return stringAt(&s.text)
	}
	return lua.LString(text)
}

// join returns Go's nil unless all parts are strings or numbers, and make a string that is not long.
func (rt *Runtime) join(parts []lua.LValue) lua.LValue {
	size := 0
	for _, part := range parts {
		if text, ok := part.(lua.LString); ok {
			size += len(text)
		} else if IsNumber(part) {
			size += widestNumber
		} else {
			return nil
		}
	}
	if size > longText {
		return nil
	}
	Charge(&rt.state, size)
	var scratch [128]byte
	if size <= len(scratch) {
		return newString(appendParts(scratch[:0], parts))
	}
	return lua.LString(Bytes(appendParts(make([]byte, 0, size), parts)))
}

func joinLong(L *lua.LState, parts []lua.LValue) lua.LValue {
	size := 0
	for i, part := range parts {
		piece, _ := ToString(part)
		parts[i], size = lua.LString(piece), size+len(piece)
	}
	if size > MaxString {
		Raise(L, "string length overflow")
	}
	text := NewText(L, size)
	for _, part := range parts {
		text = AppendText(L, text, part.String())
	}
	Charge(L, size)
	return lua.LString(Bytes(text))
}

func appendParts(text []byte, parts []lua.LValue) []byte {
	for _, part := range parts {
		if piece, ok := part.(lua.LString); ok {
			text = append(text, piece...)
		} else {
			text = AppendNumber(text, part)
		}
	}
	return text
}

func isText(v lua.LValue) bool { return isString(v) || IsNumber(v) }

// concat joins count values of the stack from the right, with metamethods, and overwrites them as it goes.
func (s *stack) concat(first, count int) lua.LValue {
	L := &s.rt.state
	for last := first + count - 1; last > first; {
		from := last + 1
		for from > first && isText(s.array[from-1]) {
			from--
		}
		var joined lua.LValue
		if from < last {
			if joined = s.rt.join(s.array[from : last+1]); joined == nil {
				joined = joinLong(L, slices.Clone(s.array[from:last+1])) // a poll may move the stack
			}
		} else {
			from = last - 1
			a, b := s.array[from], s.array[last]
			handler := binaryHandler(L, "__concat", a, b)
			if isNil(handler) && isText(a) {
				operandError(L, "concatenate", b, last-first)
			} else if isNil(handler) {
				operandError(L, "concatenate", a, from-first)
			}
			joined = Apply(L, handler, a, b)
		}
		s.array[from], last = joined, from
	}
	return s.array[first]
}
