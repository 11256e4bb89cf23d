package stdlib

import (
	"math"

	lua "github.com/yuin/gopher-lua"

	"luanet/luabind/internal/lua/vm"
)

// These functions do less work than it takes to give them a frame.
var (
	baseLeaves = map[string]vm.Leaf{
		"assert": leafAssert, "rawget": leafRawGet, "select": leafSelect, "setmetatable": leafSetMetatable, "type": leafType,
	}
	stringLeaves = map[string]vm.Leaf{"byte": leafByte}
	tableLeaves  = map[string]vm.Leaf{"insert": leafInsert, "remove": leafRemove}
	mathLeaves   = map[string]vm.Leaf{
		"abs": leafAbs, "sqrt": leafSqrt, "floor": leafWhole(false), "ceil": leafWhole(true),
		"min": leafChoice(false), "max": leafChoice(true),
	}
)

func leafAssert(_ *lua.LState, args []lua.LValue) lua.LValue {
	if len(args) != 1 || !lua.LVAsBool(args[0]) {
		return nil
	}
	return args[0]
}

func leafType(_ *lua.LState, args []lua.LValue) lua.LValue {
	if len(args) != 1 {
		return nil
	}
	return typeNames[args[0].Type()]
}

func leafSelect(L *lua.LState, args []lua.LValue) lua.LValue {
	if len(args) > 0 {
		if text, _ := args[0].(lua.LString); text == "#" {
			return vm.BoxInteger(L, int64(len(args)-1))
		}
	}
	return nil
}

// plainTable returns the first of so many arguments, if it is a table that has no metatable and may be written to.
func plainTable(args []lua.LValue, count int) *lua.LTable {
	if len(args) != count {
		return nil
	}
	if t, ok := args[0].(*lua.LTable); ok && vm.TableMetatable(t) == nil && !vm.IsView(t) {
		return t
	}
	return nil
}

func leafRawGet(_ *lua.LState, args []lua.LValue) lua.LValue {
	if t := plainTable(args, 2); t != nil {
		return vm.Get(t, args[1])
	}
	return nil
}

func leafSetMetatable(L *lua.LState, args []lua.LValue) lua.LValue {
	if t := plainTable(args, 2); t != nil {
		if mt, ok := args[1].(*lua.LTable); ok && !vm.IsView(mt) {
			vm.SetMetatable(L, t, mt)
			return t
		}
	}
	return nil
}

func leafInsert(L *lua.LState, args []lua.LValue) lua.LValue {
	t := plainTable(args, 2)
	if t == nil {
		return nil
	}
	vm.Append(t, args[1])
	vm.Charge(L, valueBytes)
	return vm.Nothing
}

func leafRemove(_ *lua.LState, args []lua.LValue) lua.LValue {
	t := plainTable(args, 1)
	if t == nil {
		return nil
	}
	last := int64(vm.RawLen(t))
	item := vm.GetInt(t, last)
	vm.SetInt(t, last, lua.LNil)
	return item
}

func leafByte(_ *lua.LState, args []lua.LValue) lua.LValue {
	if len(args) != 2 {
		return nil
	}
	text, _ := args[0].(lua.LString)
	if at, _ := args[1].(vm.Int); uint64(at-1) < uint64(len(text)) {
		return vm.Integer(int64(text[at-1]))
	}
	return nil
}

func leafAbs(L *lua.LState, args []lua.LValue) lua.LValue {
	if len(args) == 1 {
		switch x := args[0].(type) {
		case vm.Int:
			return vm.BoxInteger(L, int64(max(x, -x)))
		case lua.LNumber:
			return vm.Float(L, math.Abs(float64(x)))
		}
	}
	return nil
}

func leafSqrt(L *lua.LState, args []lua.LValue) lua.LValue {
	if len(args) == 1 {
		if x, ok := vm.ToFloat(args[0]); ok {
			return vm.Float(L, math.Sqrt(x))
		}
	}
	return nil
}

func leafWhole(up bool) vm.Leaf {
	return func(L *lua.LState, args []lua.LValue) lua.LValue {
		if len(args) == 1 {
			switch x := args[0].(type) {
			case vm.Int:
				return args[0]
			case lua.LNumber:
				if up {
					return wholeValue(L, math.Ceil(float64(x)))
				}
				return wholeValue(L, math.Floor(float64(x)))
			}
		}
		return nil
	}
}

func leafChoice(larger bool) vm.Leaf {
	return func(L *lua.LState, args []lua.LValue) lua.LValue {
		if len(args) != 2 {
			return nil
		}
		low, high := args[1], args[0]
		if larger {
			low, high = high, low
		}
		a, whole := low.(vm.Int)
		b, bothAre := high.(vm.Int)
		switch {
		case whole && bothAre:
			if a < b {
				return args[1]
			}
		case !vm.IsNumber(low) || !vm.IsNumber(high):
			return nil
		case vm.Less(L, low, high):
			return args[1]
		}
		return args[0]
	}
}
