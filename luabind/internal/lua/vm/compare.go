package vm

import (
	"cmp"
	"math"

	lua "github.com/yuin/gopher-lua"
)

func canHaveEq(a, b lua.LValue) bool {
	switch a.(type) {
	case *lua.LTable, *lua.LUserData:
		return a != b && TypeOf(a) == TypeOf(b) && a.Type() == b.Type()
	}
	return false
}

func binaryHandler(L *lua.LState, event string, a, b lua.LValue) lua.LValue {
	if handler := Metafield(L, a, event); handler != lua.LNil {
		return handler
	}
	return Metafield(L, b, event)
}

// Equal returns a == b, with metamethods. Without them, Go's == on LValues is Lua's.
func Equal(L *lua.LState, a, b lua.LValue) bool {
	if !canHaveEq(a, b) {
		return a == b
	}
	handler := binaryHandler(L, "__eq", a, b)
	return handler != lua.LNil && lua.LVAsBool(Apply(L, handler, a, b))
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
	// As in Lua 5.3, __lt stands in for a missing __le.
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
	first, second := ObjectTypeName(L, a), ObjectTypeName(L, b)
	if first == second {
		Raise(L, "attempt to compare two %s values", first)
	}
	Raise(L, "attempt to compare %s with %s", first, second)
	return false
}

// unordered is positive, so that NaN is neither less nor equal.
const unordered = 2

// comparePlain orders two numbers or two strings.
func comparePlain(a, b lua.LValue) (int, bool) {
	switch x := a.(type) {
	case lua.LNumber:
		switch y := b.(type) {
		case lua.LNumber:
			if math.IsNaN(float64(x)) || math.IsNaN(float64(y)) {
				return unordered, true
			}
			return cmp.Compare(x, y), true
		case Int:
			if order := compareWide(y, x); order != unordered {
				return -order, true
			}
			return unordered, true
		}
	case Int:
		switch y := b.(type) {
		case Int:
			return cmp.Compare(x, y), true
		case lua.LNumber:
			return compareWide(x, y), true
		}
	case lua.LString:
		if y, ok := b.(lua.LString); ok {
			return cmp.Compare(x, y), true
		}
	}
	return 0, false
}

func compareWide(i Int, f lua.LNumber) int {
	switch {
	case math.IsNaN(float64(f)):
		return unordered
	case f >= 1<<63:
		return -1
	case f < -(1 << 63):
		return 1
	}
	// A fraction is too small to tie with a wide integer.
	return cmp.Compare(i, Int(f))
}

func init() {
	for event, compare := range map[string]func(*lua.LState, lua.LValue, lua.LValue) bool{"__lt": Less, "__le": LessEqual} {
		SetString(intMetatable, event, Operator(event[2:], func(L *lua.LState) int {
			return Return(L, lua.LBool(compare(L, Arg(L, 1), Arg(L, 2))))
		}))
	}
}
