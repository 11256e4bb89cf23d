package gopher

import (
	"math"
	"weak"

	lua "github.com/yuin/gopher-lua"

	"luanet/luabind/internal/lua/vm"
)

// A wrapper of ours holds a foreign value, and one of theirs a native value.
type (
	foreign struct{ lua.LValue }
	native  struct{ lua.LValue }
)

// exactLimit is where a float stops holding every integer.
const exactLimit = 1 << 53

// unwrapped returns what v holds as a T, or nil.
func unwrapped[T foreign | native](v lua.LValue) *T {
	if fn, ok := v.(*lua.LFunction); ok && fn.IsG && len(fn.Upvalues) == 1 && fn.Upvalues[0] != nil {
		v = fn.Upvalues[0].Value()
	}
	if held, ok := vm.ToObject[T](v); ok {
		return &held
	}
	return nil
}

// wrapper returns the one wrapper that v has, for as long as anything holds that.
func wrapper[T any, P interface {
	*T
	lua.LValue
}](b *bridge, v lua.LValue, create func() P) lua.LValue {
	if known := b.wrappers[v]; known != nil {
		if found := known(); found != nil {
			return found
		}
	}
	made := create()
	pointer := weak.Make((*T)(made))
	b.wrappers[v] = func() lua.LValue {
		if found := pointer.Value(); found != nil {
			return P(found)
		}
		return nil
	}
	return made
}

// theirs converts a value of the service. The contents of a table follow at the next settle.
func (b *bridge) theirs(v lua.LValue) lua.LValue {
	if held := unwrapped[foreign](v); held != nil {
		return held.LValue
	}
	switch v := v.(type) {
	case *lua.LNilType, lua.LBool, lua.LNumber, lua.LString:
		return v
	case vm.Int:
		return lua.LNumber(v)
	case *lua.LTable:
		return b.twinOfOurs(v)
	case *lua.LFunction:
		return wrapper(b, v, func() *lua.LFunction {
			return b.stock.NewClosure(func(G *lua.LState) int { return b.callBack(G, v) }, &lua.LUserData{Value: native{v}})
		})
	}
	return wrapper(b, v, func() *lua.LUserData {
		made := &lua.LUserData{Value: native{v}, Metatable: lua.LNil}
		if userdata, ok := v.(*lua.LUserData); ok {
			made.Metatable = b.theirs(userdata.Metatable)
		}
		return made
	})
}

// ours converts a value of the stock state. A whole number becomes an integer.
func (b *bridge) ours(v lua.LValue) lua.LValue {
	if held := unwrapped[native](v); held != nil {
		return held.LValue
	}
	switch v := v.(type) {
	case nil, *lua.LNilType:
		return lua.LNil
	case lua.LBool:
		return v
	case lua.LString:
		vm.Charge(b.L, len(v))
		return v
	case lua.LNumber:
		if math.Abs(float64(v)) <= exactLimit {
			return vm.AsKey(v)
		}
		return v
	case *lua.LTable:
		return b.twinOfTheirs(v)
	case *lua.LFunction:
		return wrapper(b, v, func() *lua.LFunction {
			return vm.Closure("", func(L *lua.LState) int { return b.call(L, v) }, &vm.Light{Value: foreign{v}})
		})
	}
	made := wrapper(b, v, func() *lua.LUserData { return &lua.LUserData{Value: foreign{v}} }).(*lua.LUserData)
	if userdata, ok := v.(*lua.LUserData); ok {
		made.Metatable = b.ours(userdata.Metatable)
	} else {
		made.Metatable = b.ours(b.stock.GetMetatable(v)) // a channel or a thread
	}
	vm.RuntimeOf(b.L).Wrote(made.Metatable)
	return made
}
