package host

import (
	lua "github.com/yuin/gopher-lua"

	"luanet/luabind/internal/lua/vm"
)

// What Lua code can read about its node: settings and clocks.

func skynetGetenv(L *lua.LState) int {
	if value, ok := Of(L).node.Getenv(vm.CheckString(L, 1)); ok {
		return vm.Return(L, lua.LString(value))
	}
	return vm.Return(L, lua.LNil)
}

func skynetSetenv(L *lua.LState) int {
	if key := vm.CheckString(L, 1); !Of(L).node.Setenv(key, vm.CheckString(L, 2)) {
		vm.Raise(L, "Can't setenv exist key : %s", key)
	}
	return 0
}

func skynetNow(L *lua.LState) int { return vm.PushInteger(L, Of(L).node.Core.Now()) }

func skynetHPC(L *lua.LState) int { return vm.PushInteger(L, int64(Of(L).node.Core.Uptime())) }

func skynetStartTime(L *lua.LState) int { return vm.PushInteger(L, Of(L).node.Core.StartTime().Unix()) }

func skynetTime(L *lua.LState) int {
	node := Of(L).node.Core
	return vm.Return(L, vm.Float(L, float64(node.Now())/100+float64(node.StartTime().Unix())))
}
