package socket

import (
	lua "github.com/yuin/gopher-lua"

	"luanet/luabind/internal/lua/vm"
)

// What the http modules need to find where a message ends.

// unread(id, text) puts text back in front of the input.
func unread(L *lua.LState) int {
	if _, st := held(L); st != nil {
		later := st.input.takeAll()
		if st.input.push(vm.CheckString(L, 2)); later != "" {
			st.input.push(later)
		}
	}
	return 0
}

// failure(id) returns why the input ended, unless it has not, or ended in order.
func failure(L *lua.LState) int {
	if _, st := held(L); st != nil && st.failure != "" {
		return vm.Return(L, lua.LString(st.failure))
	}
	return vm.Return(L, lua.LNil)
}
