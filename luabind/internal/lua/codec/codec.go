// Package codec holds what the modules that turn Lua values into bytes have in common.
package codec

import (
	lua "github.com/yuin/gopher-lua"

	"luanet/luabind/internal/lua/vm"
)

// PushBytes pushes b as a string and returns 1. The caller must never change b again.
func PushBytes(L *lua.LState, b []byte) int {
	vm.Charge(L, len(b))
	L.Push(lua.LString(vm.Bytes(b)))
	return 1
}

// Field returns object[name], with metamethods.
func Field(L *lua.LState, object lua.LValue, name lua.LValue) lua.LValue {
	if t, ok := object.(*lua.LTable); ok && vm.TableMetatable(t) == nil {
		return vm.Get(t, name)
	}
	return vm.Index(L, object, name)
}

// Item returns object[i], with metamethods.
func Item(L *lua.LState, object lua.LValue, i int) lua.LValue {
	if t, ok := object.(*lua.LTable); ok && vm.TableMetatable(t) == nil {
		return vm.GetInt(t, int64(i))
	}
	return vm.Index(L, object, vm.Integer(int64(i)))
}

// Indexable reports whether v is a table, or userdata that stands in for one.
func Indexable(L *lua.LState, v lua.LValue) bool {
	switch v.(type) {
	case *lua.LTable:
		return true
	case *lua.LUserData:
		return vm.Metafield(L, v, "__index") != lua.LNil
	}
	return false
}

// Pairs visits what pairs(object) gives, and reports whether object can be traversed.
// Visit may run Lua code.
func Pairs(L *lua.LState, object lua.LValue, visit func(key, value lua.LValue)) bool {
	handler := vm.Metafield(L, object, "__pairs")
	t, isTable := object.(*lua.LTable)
	if handler == lua.LNil {
		if isTable {
			for key, value := vm.Next(L, t, lua.LNil); key != lua.LNil; key, value = vm.Next(L, t, key) {
				visit(key, value)
			}
		}
		return isTable
	}
	vm.NeedCarrier(L)
	// The iterator and its state stay on the stack, where the sweep sees them.
	base := L.GetTop()
	vm.Call(L, vm.Return(L, handler, object)-1, 3)
	for {
		vm.Call(L, vm.Return(L, L.Get(base+1), L.Get(base+2), L.Get(base+3))-1, 2)
		key := L.Get(base + 4)
		if key == lua.LNil {
			L.SetTop(base)
			return true
		}
		L.Replace(base+3, key)
		visit(key, L.Get(base+5))
		L.SetTop(base + 3)
	}
}

// Record returns a table with one value, perhaps nil, for each name of shape.
func Record(shape vm.Shape, values []lua.LValue) *lua.LTable {
	const alwaysShaped = 8 // a Go map never has fewer slots
	present := 0
	for _, value := range values {
		if value != lua.LNil {
			present++
		}
	}
	if len(values) <= alwaysShaped || 2*present >= len(values) {
		return shape.New(values...)
	}
	t := vm.NewTable(0, present)
	for i, name := range shape.Names() {
		if values[i] != lua.LNil {
			vm.Set(t, name, values[i])
		}
	}
	return t
}

// CheckBytes returns a copy of the string in argument n.
func CheckBytes(L *lua.LState, n int) []byte { return vm.CopyText(L, vm.CheckString(L, n)) }
