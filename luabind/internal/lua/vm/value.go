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

// Type borrows the channel type, which nothing else uses, so that light userdata have a metatable of their own.
func (l *Light) Type() lua.LValueType { return lua.LTChannel }

// TypeOf returns the type that Lua code sees.
func TypeOf(v lua.LValue) lua.LValueType {
	if _, light := v.(*Light); light {
		return lua.LTUserData
	}
	return v.Type()
}

// TypeName returns what Lua's type function returns.
func TypeName(v lua.LValue) string { return TypeOf(v).String() }

// objectTypeName is TypeName, or the metatable's __name, for error messages.
func objectTypeName(L *lua.LState, v lua.LValue) string {
	if name, ok := Metafield(L, v, "__name").(lua.LString); ok {
		return string(name)
	}
	return TypeName(v)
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
