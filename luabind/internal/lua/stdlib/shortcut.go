package stdlib

import (
	"math"

	lua "github.com/yuin/gopher-lua"

	"luanet/luabind/internal/lua/vm"
)

// These functions do less work than it takes to call them. The compiler knows their names.
var (
	baseShortcuts  = map[string]vm.Shortcut{"type": quickType}
	tableShortcuts = map[string]vm.Shortcut{"insert": quickInsert}
	mathShortcuts  = map[string]vm.Shortcut{
		"abs": quickUnary(math.Abs), "sqrt": quickUnary(math.Sqrt), "floor": quickWhole(math.Floor), "ceil": quickWhole(math.Ceil),
		"min": quickChoice(false), "max": quickChoice(true),
	}
)

func quickType(_ *lua.LState, args []lua.LValue) (lua.LValue, bool) {
	if len(args) != 1 {
		return nil, false
	}
	return typeNames[vm.TypeOf(args[0])], true
}

func quickInsert(_ *lua.LState, args []lua.LValue) (lua.LValue, bool) {
	if len(args) != 2 {
		return nil, false
	}
	t, ok := args[0].(*lua.LTable)
	if ok = ok && vm.TableMetatable(t) == nil && !vm.IsView(t); ok {
		vm.Append(t, args[1])
	}
	return nil, ok
}

func onlyNumber(args []lua.LValue) (float64, bool) {
	if len(args) != 1 {
		return 0, false
	}
	x, ok := args[0].(lua.LNumber)
	return float64(x), ok
}

func quickUnary(f func(float64) float64) vm.Shortcut {
	return func(L *lua.LState, args []lua.LValue) (lua.LValue, bool) {
		if x, ok := onlyNumber(args); ok {
			return vm.Number(L, f(x)), true
		}
		return nil, false
	}
}

func quickWhole(round func(float64) float64) vm.Shortcut {
	return func(L *lua.LState, args []lua.LValue) (lua.LValue, bool) {
		if x, ok := onlyNumber(args); ok && math.Abs(x) < vm.WideLimit {
			return vm.BoxInteger(L, int64(round(x))), true
		}
		return nil, false
	}
}

func quickChoice(larger bool) vm.Shortcut {
	return func(_ *lua.LState, args []lua.LValue) (lua.LValue, bool) {
		if len(args) != 2 {
			return nil, false
		}
		x, smallA := args[0].(lua.LNumber)
		y, smallB := args[1].(lua.LNumber)
		if larger && x < y || !larger && y < x {
			return args[1], smallA && smallB
		}
		return args[0], smallA && smallB
	}
}
