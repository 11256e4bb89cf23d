package vm

import (
	"cmp"
	"math"
	"strings"

	lua "github.com/yuin/gopher-lua"
)

func binaryHandler(L *lua.LState, event string, a, b lua.LValue) lua.LValue {
	if handler := Metafield(L, a, event); handler != lua.LNil {
		return handler
	}
	return Metafield(L, b, event)
}

// RawEqual is Lua's rawequal. Go's == differs: it holds an integer and a float apart.
func RawEqual(a, b lua.LValue) bool {
	equal, _ := quickEqual(a, b)
	return equal
}

// quickEqual returns a == b, and whether no __eq could say otherwise.
func quickEqual(a, b lua.LValue) (equal, known bool) {
	switch x := a.(type) {
	case lua.LString:
		y, ok := b.(lua.LString)
		return ok && x == y, true
	case Int, lua.LNumber:
		order, ok := comparePlain(a, b)
		return ok && order == 0, true
	case *lua.LTable:
		y, ok := b.(*lua.LTable)
		return x == y, !ok || x == y || !isTable(x.Metatable) && !isTable(y.Metatable)
	case *lua.LUserData:
		y, ok := b.(*lua.LUserData)
		return x == y, !ok || x == y
	}
	return a == b, true
}

// Equal returns a == b, with metamethods.
func Equal(L *lua.LState, a, b lua.LValue) bool {
	if equal, known := quickEqual(a, b); known {
		return equal
	}
	handler := binaryHandler(L, "__eq", a, b)
	return !isNil(handler) && !isFalse(Apply(L, handler, a, b))
}

func compareInFull(L *lua.LState, code Opcode, a, b lua.LValue) bool {
	switch code {
	case OpLess:
		return Less(L, a, b)
	case OpLessEqual:
		return LessEqual(L, a, b)
	case OpGreater:
		return Less(L, b, a)
	case OpGreaterEqual:
		return LessEqual(L, b, a)
	}
	return Equal(L, a, b)
}

// Less returns a < b, with metamethods.
func Less(L *lua.LState, a, b lua.LValue) bool {
	if order, ok := comparePlain(a, b); ok {
		return order < 0
	}
	return compareObjects(L, "__lt", a, b)
}

// LessEqual returns a <= b, with metamethods.
func LessEqual(L *lua.LState, a, b lua.LValue) bool {
	if order, ok := comparePlain(a, b); ok {
		return order <= 0
	}
	// As in the standard build of Lua 5.4, __lt stands in for a missing __le.
	if binaryHandler(L, "__le", a, b) == lua.LNil && binaryHandler(L, "__lt", b, a) != lua.LNil {
		return !compareObjects(L, "__lt", b, a)
	}
	return compareObjects(L, "__le", a, b)
}

func compareObjects(L *lua.LState, event string, a, b lua.LValue) bool {
	handler := binaryHandler(L, event, a, b)
	if handler != lua.LNil {
		return lua.LVAsBool(Apply(L, handler, a, b))
	}
	first, second := objectTypeName(L, a), objectTypeName(L, b)
	if first == second {
		Raise(L, "attempt to compare two %s values", first)
	}
	Raise(L, "attempt to compare %s with %s", first, second)
	return false
}

// An ordering is -1, 0, 1 or unordered.
type ordering int

// unordered is positive, so that NaN is neither less nor equal.
const unordered ordering = 2

func (o ordering) satisfies(code Opcode) bool {
	switch code {
	case OpLess:
		return o < 0
	case OpLessEqual:
		return o <= 0
	}
	return o == 1 || o == 0 && code == OpGreaterEqual
}

// comparePlain orders two numbers or two strings.
func comparePlain(a, b lua.LValue) (ordering, bool) {
	switch x := a.(type) {
	case lua.LNumber:
		switch y := b.(type) {
		case lua.LNumber:
			return compareFloats(float64(x), float64(y)), true
		case Int:
			if order := compareMixed(int64(y), float64(x)); order != unordered {
				return -order, true
			}
			return unordered, true
		}
	case Int:
		switch y := b.(type) {
		case Int:
			return ordering(cmp.Compare(x, y)), true
		case lua.LNumber:
			return compareMixed(int64(x), float64(y)), true
		}
	case lua.LString:
		if y, ok := b.(lua.LString); ok {
			return ordering(strings.Compare(string(x), string(y))), true
		}
	}
	return 0, false
}

func compareFloats(x, y float64) ordering {
	switch {
	case x < y:
		return -1
	case x > y:
		return 1
	case x == y:
		return 0
	}
	return unordered
}

// compareMixed is exact: rounding i keeps its order unless that ties, and then f is whole.
func compareMixed(i int64, f float64) ordering {
	if order := compareFloats(float64(i), f); order != 0 {
		return order
	} else if f >= math.MaxInt64 {
		return -1
	}
	return ordering(cmp.Compare(i, int64(f)))
}
