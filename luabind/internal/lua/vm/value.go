package vm

import (
	"fmt"

	lua "github.com/yuin/gopher-lua"
)

// MaxString is the length of the longest string that an operation may build.
const MaxString = 1 << 30

// A Light is a light userdata: a handle on a Go value that may travel in
// messages. Its Value must be safe for several services to use at once.
type Light struct{ Value any }

func (l *Light) String() string { return fmt.Sprintf("userdata: %p", l) }

// Type borrows the channel type, which nothing else uses, since userdata's shared metatable is Int's.
func (l *Light) Type() lua.LValueType { return lua.LTChannel }

// TypeOf returns the type that Lua code sees.
func TypeOf(v lua.LValue) lua.LValueType {
	switch v.(type) {
	case Int:
		return lua.LTNumber
	case *Light:
		return lua.LTUserData
	}
	return v.Type()
}

// TypeName returns what Lua's type function returns.
func TypeName(v lua.LValue) string { return TypeOf(v).String() }

// ObjectTypeName is TypeName, or the metatable's __name, for error messages.
func ObjectTypeName(L *lua.LState, v lua.LValue) string {
	if name, ok := Metafield(L, v, "__name").(lua.LString); ok {
		return string(name)
	}
	return TypeName(v)
}

func metatableKind(v lua.LValue) int {
	if _, wide := v.(Int); wide {
		return int(lua.LTNumber)
	}
	return int(v.Type())
}

// Metatable returns the metatable that Lua code gave v or its type, or nil.
func Metatable(L *lua.LState, v lua.LValue) *lua.LTable {
	var mt lua.LValue
	switch v := v.(type) {
	case *lua.LTable:
		return TableMetatable(v)
	case *lua.LUserData:
		mt = v.Metatable
	default:
		mt = stateOf(L).G.builtinMts[metatableKind(v)]
	}
	t, _ := mt.(*lua.LTable)
	return t
}

// TableMetatable returns the metatable that Lua code gave t, or nil.
func TableMetatable(t *lua.LTable) *lua.LTable {
	if mt, ok := t.Metatable.(*lua.LTable); ok && !isHidden(mt) {
		return mt
	}
	return nil
}

// Metafield returns a field of v's metatable, or LNil.
func Metafield(L *lua.LState, v lua.LValue, name string) lua.LValue {
	if mt := Metatable(L, v); mt != nil {
		return GetString(mt, name)
	}
	return lua.LNil
}

// SetMetatable gives v, or all values of its type, the metatable mt, which may be nil.
func SetMetatable(L *lua.LState, v lua.LValue, mt *lua.LTable) {
	rt, value := stateOf(L).rt, lua.LNil
	if mt != nil {
		value = mt
		call := GetString(mt, "__call")
		if !rt.amendsOperators && (GetString(mt, "__eq") != lua.LNil || call != lua.LNil && call.Type() != lua.LTFunction) {
			rt.amendsOperators, rt.fuel = true, 0
		}
	}
	switch v := v.(type) {
	case *lua.LTable:
		if t := writable(v); t.promoted() {
			if mt == nil {
				return
			}
			t.demote()
		}
		v.Metatable = value
	case *lua.LUserData:
		v.Metatable = value
	default:
		rt.shared.builtinMts[metatableKind(v)] = value
		return
	}
	if mt != nil && GetString(mt, "__gc") != lua.LNil {
		rt.Finalizable = append(rt.Finalizable, v)
	}
}

// Display converts v as tostring does, with __tostring and __name.
func Display(L *lua.LState, v lua.LValue) string {
	if handler := Metafield(L, v, "__tostring"); handler != lua.LNil {
		text, ok := ToString(Apply(L, handler, v))
		if !ok {
			Raise(L, "'__tostring' must return a string")
		}
		return text
	}
	if text, ok := ToString(v); ok {
		return text
	}
	if name, ok := Metafield(L, v, "__name").(lua.LString); ok {
		return fmt.Sprintf("%s: %p", string(name), v)
	}
	return v.String()
}

// Index returns object[key], with metamethods.
func Index(L *lua.LState, object, key lua.LValue) lua.LValue {
	for range maxMetaChain {
		t, isTable := object.(*lua.LTable)
		if isTable {
			if value := Get(t, key); value != lua.LNil {
				return value
			}
		}
		handler := Metafield(L, object, "__index")
		switch {
		case handler.Type() == lua.LTFunction:
			return Apply(L, handler, object, key)
		case handler != lua.LNil:
			object = handler
		case isTable:
			return lua.LNil
		default:
			operandError(L, "index", object, -1)
		}
	}
	Raise(L, "'__index' chain too long; possible loop")
	return nil
}

// SetIndex does object[key] = value, with metamethods.
func SetIndex(L *lua.LState, object, key, value lua.LValue) {
	for range maxMetaChain {
		handler := Metafield(L, object, "__newindex")
		t, isTable := object.(*lua.LTable)
		switch {
		case isTable && (handler == lua.LNil || Get(t, key) != lua.LNil):
			Set(t, key, value)
			return
		case handler.Type() == lua.LTFunction:
			Apply(L, handler, object, key, value)
			return
		case handler == lua.LNil:
			operandError(L, "index", object, -1)
		}
		object = handler
	}
	Raise(L, "'__newindex' chain too long; possible loop")
}

// Len returns #v, with metamethods.
func Len(L *lua.LState, v lua.LValue) lua.LValue {
	if text, ok := v.(lua.LString); ok {
		return Number(L, float64(len(text)))
	}
	if handler := Metafield(L, v, "__len"); handler != lua.LNil {
		return Apply(L, handler, v, v)
	}
	t, ok := v.(*lua.LTable)
	if !ok {
		operandError(L, "get length of", v, 0)
	}
	return Number(L, float64(RawLen(t)))
}
