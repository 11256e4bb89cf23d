package vm

import (
	"fmt"

	lua "github.com/yuin/gopher-lua"
)

// Arg returns argument n, or LNil if there is none. It is quicker than L.Get.
func Arg(L *lua.LState, n int) lua.LValue {
	rt := RuntimeOf(L)
	if at := rt.window.LocalBase + n - 1; at < rt.stack.top {
		return rt.stack.array[at]
	}
	return lua.LNil
}

// ArgError raises Lua's "bad argument" error. It never returns.
func ArgError(L *lua.LState, n int, format string, args ...any) int {
	frame, cause := CurrentFrame(L), fmt.Sprintf(format, args...)
	kind, name := frame.Name()
	if kind == "method" {
		if n--; n == 0 {
			Raise(L, "calling '%s' on bad self (%s)", name, cause)
		}
	}
	if name == "" {
		name = FunctionName(frame.Fn)
	}
	return Raise(L, "bad argument #%d to '%s' (%s)", n, name, cause)
}

// TypeError raises because argument n is not of the wanted type. It never returns.
func TypeError(L *lua.LState, n int, wanted string) int {
	got := "no value"
	if _, light := Arg(L, n).(*Light); light {
		got = "light userdata"
	} else if n <= L.GetTop() {
		got = objectTypeName(L, Arg(L, n))
	}
	return ArgError(L, n, "%s expected, got %s", wanted, got)
}

// CheckAny returns argument n, which may be nil but not absent.
func CheckAny(L *lua.LState, n int) lua.LValue {
	if n > L.GetTop() {
		ArgError(L, n, "value expected")
	}
	return Arg(L, n)
}

// CheckInteger returns argument n as an exact integer.
func CheckInteger(L *lua.LState, n int) int64 {
	if i, ok := Arg(L, n).(Int); ok {
		return int64(i)
	}
	scannedNumeral(L, n)
	i, ok := ToInteger(Arg(L, n))
	if !ok {
		CheckFloat(L, n)
		ArgError(L, n, "number has no integer representation")
	}
	return i
}

// scannedNumeral is for an argument that may be a numeral of any length.
func scannedNumeral(L *lua.LState, n int) {
	if text, ok := Arg(L, n).(lua.LString); ok {
		Scanned(L, len(text))
	}
}

// CheckFloat returns argument n as a float.
func CheckFloat(L *lua.LState, n int) float64 {
	scannedNumeral(L, n)
	f, ok := ToFloat(Arg(L, n))
	if !ok {
		TypeError(L, n, "number")
	}
	return f
}

// CheckString returns argument n, a string or a number, as a string.
func CheckString(L *lua.LState, n int) string {
	text, ok := ToString(Arg(L, n))
	if !ok {
		TypeError(L, n, "string")
	}
	return text
}

func check[T lua.LValue](L *lua.LState, n int, wanted string) T {
	value, ok := Arg(L, n).(T)
	if !ok {
		TypeError(L, n, wanted)
	}
	return value
}

// CheckTable returns argument n as a table.
func CheckTable(L *lua.LState, n int) *lua.LTable { return check[*lua.LTable](L, n, "table") }

// CheckFunction returns argument n as a function.
func CheckFunction(L *lua.LState, n int) *lua.LFunction {
	return check[*lua.LFunction](L, n, "function")
}

// CheckThread returns argument n as a thread.
func CheckThread(L *lua.LState, n int) *Thread { return check[*Thread](L, n, "coroutine") }

// ToObject returns the Go value inside full or light userdata, if it is a T.
func ToObject[T any](v lua.LValue) (object T, ok bool) {
	switch v := v.(type) {
	case *lua.LUserData:
		object, ok = v.Value.(T)
	case *Light:
		object, ok = v.Value.(T)
	}
	return object, ok
}

// CheckObject returns the T inside argument n; wanted names it in the error.
func CheckObject[T any](L *lua.LState, n int, wanted string) T {
	object, ok := ToObject[T](Arg(L, n))
	if !ok {
		TypeError(L, n, wanted)
	}
	return object
}

// Opt returns otherwise if argument n is nil or absent, and else what check makes of it.
func Opt[T any](L *lua.LState, n int, check func(*lua.LState, int) T, otherwise T) T {
	if Arg(L, n) == lua.LNil {
		return otherwise
	}
	return check(L, n)
}
