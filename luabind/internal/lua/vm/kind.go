package vm

import lua "github.com/yuin/gopher-lua"

// Go makes much shorter code of these tests than of an assertion that also gives the value, or of == on two interfaces.

func isNil(v lua.LValue) bool      { _, ok := v.(*lua.LNilType); return ok }
func isBool(v lua.LValue) bool     { _, ok := v.(lua.LBool); return ok }
func isInt(v lua.LValue) bool      { _, ok := v.(Int); return ok }
func isFloat(v lua.LValue) bool    { _, ok := v.(lua.LNumber); return ok }
func isString(v lua.LValue) bool   { _, ok := v.(lua.LString); return ok }
func isTable(v lua.LValue) bool    { _, ok := v.(*lua.LTable); return ok }
func isFunction(v lua.LValue) bool { _, ok := v.(*lua.LFunction); return ok }
func isNothing(v lua.LValue) bool  { _, ok := v.(nothing); return ok }

func areNumbers(a, b *lua.LValue) bool {
	return (isFloat(*a) || isInt(*a)) && (isFloat(*b) || isInt(*b))
}

func numberIn(number *lua.LValue) float64 {
	if isInt(*number) {
		return float64(intIn(number))
	}
	return floatIn(number)
}

func isFalseAt(v *lua.LValue) bool { return isNil(*v) || isBool(*v) && !boolIn(v) }

func integers(a, b lua.LValue) (_, _ int64, ok bool) {
	if i, ok := a.(Int); ok {
		if j, ok := b.(Int); ok {
			return int64(i), int64(j), true
		}
	}
	return 0, 0, false
}

func floats(a, b lua.LValue) (_, _ float64, ok bool) {
	if x, ok := a.(lua.LNumber); ok {
		if y, ok := b.(lua.LNumber); ok {
			return float64(x), float64(y), true
		}
	}
	return 0, 0, false
}

func isFalse(v lua.LValue) bool {
	if truth, ok := v.(lua.LBool); ok {
		return !bool(truth)
	}
	return isNil(v)
}
