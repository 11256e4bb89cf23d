package vm

import lua "github.com/yuin/gopher-lua"

// Trap is for a watcher that is told of a call. If that is of pcall or xpcall, see will be
// shown what it catches before the stack unwinds, with the frame of that call.
func Trap(L *lua.LState, see func(L *lua.LState, guard *Frame, raised lua.LValue)) {
	guard := CurrentFrame(L)
	name := FunctionName(guard.Fn)
	var own []lua.LValue
	switch {
	case name == "pcall" && stackOf(L).top > guard.base:
	case name == "xpcall" && stackOf(L).top > guard.base+1 && stackOf(L).array[guard.base+1].Type() == lua.LTFunction:
		own = append(own, stackOf(L).array[guard.base+1])
	default:
		return
	}
	handler := Closure("trap", func(L *lua.LState) int {
		if see(L, guard, Arg(L, 1)); own == nil {
			return 1
		}
		return Return(L, Apply(L, own[0], Arg(L, 1)))
	}, own...)
	goFunctionOf(handler).hidden = true
	guard.then = func(L *lua.LState) int {
		if own == nil {
			L.Insert(handler, 2)
		} else {
			L.Replace(2, handler)
		}
		return Xpcall(L)
	}
}
