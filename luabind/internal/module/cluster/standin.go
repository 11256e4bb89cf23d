package cluster

import (
	lua "github.com/yuin/gopher-lua"

	"luanet/luabind/internal/lua/vm"
)

// StandIn reads (node, address, local handle), and has that service get what is meant for the other node's.
func StandIn(L *lua.LState) (undo func()) {
	return clusterOf(L).StandIn(vm.CheckString(L, 1), checkAddress(L, 2), checkHandle(L, 3))
}
