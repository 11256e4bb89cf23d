// Package profile is skynet.profile, which times a coroutine.
package profile

import (
	lua "github.com/yuin/gopher-lua"

	"luanet/luabind/internal/host"
	"luanet/luabind/internal/lua/vm"
)

// Open pushes skynet.profile.
var Open = host.Opener(&vm.Library{Name: "profile", Functions: vm.Functions{
	"start": func(L *lua.LState) int {
		if thread := timedThread(L); !thread.StartStopwatch() {
			vm.Raise(L, "Thread %p start profile more than once", thread)
		}
		return 0
	},
	"stop": func(L *lua.LState) int {
		elapsed, started := timedThread(L).StopStopwatch()
		if !started {
			vm.Raise(L, "Call profile.start() before profile.stop()")
		}
		return vm.Return(L, lua.LNumber(elapsed.Seconds()))
	},
}})

func timedThread(L *lua.LState) *vm.Thread { return vm.Opt(L, 1, vm.CheckThread, vm.ThreadOf(L)) }
