// Package multicast is the core of skynet.multicast.
package multicast

import (
	lua "github.com/yuin/gopher-lua"

	"luanet/luabind/internal/host"
	"luanet/luabind/internal/host/pack"
	"luanet/luabind/internal/lua/vm"
)

// Open pushes skynet.multicast.core, whose one function shows a string as (msg, sz).
var Open = host.Opener(&vm.Library{Name: "multicast", Functions: vm.Functions{
	"message": func(L *lua.LState) int {
		data := vm.CheckString(L, 1)
		return pack.PushPair(L, data, len(data))
	},
}})
