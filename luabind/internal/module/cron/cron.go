// Package cron is the calendar behind luanet.cron. lualib/luanet/cron.lua sets the timers.
package cron

import (
	"maps"
	"slices"

	lua "github.com/yuin/gopher-lua"

	"luanet/luabind/internal/host"
	"luanet/luabind/internal/lua/vm"
)

// Library is luanet.cron.core.
var Library = &vm.Library{Name: "cron", Functions: vm.Functions{"parse": luaParse, "next": luaNext, "clock": luaClock, "follow": luaFollow}}

func luaParse(L *lua.LState) int {
	s, err := parse(vm.CheckString(L, 1))
	if err != nil {
		return vm.Return(L, lua.LNil, lua.LString(err.Error()))
	}
	return vm.Return(L, &vm.Light{Value: s}, lua.LBool(s.namesHours()))
}

func luaNext(L *lua.LState) int {
	s, ok := vm.ToObject[*schedule](vm.Arg(L, 1))
	if !ok {
		vm.TypeError(L, 1, "schedule")
	}
	return vm.PushInteger(L, s.next(vm.CheckInteger(L, 2)))
}

func luaClock(L *lua.LState) int { return vm.PushInteger(L, host.Of(L).Now().UnixMilli()/10) }

// followers needs no lock, since only a simulation has them.
var followers host.Part[map[*host.Service]lua.LValue]

func luaFollow(L *lua.LState) int {
	s := host.Of(L)
	all := followers.Existing(s.Node())
	if all != nil {
		vm.SetString(s.Runtime().Registry(), "luanet.cron", vm.CheckFunction(L, 1)) // keeps it from the sweep
		(*all)[s] = vm.Arg(L, 1)
	}
	return vm.Return(L, lua.LBool(all != nil))
}

// Simulate spares the services of a simulated node their regular looks at the clock. Call the result whenever
// its date is set. With afresh, what the change has passed over does not run.
func Simulate(node *host.Node) (dateSet func(afresh bool)) {
	all := map[*host.Service]lua.LValue{}
	followers.Set(node, &all)
	return func(afresh bool) {
		for _, s := range slices.SortedFunc(maps.Keys(all), func(a, b *host.Service) int { return int(a.Handle()) - int(b.Handle()) }) {
			follow := all[s]
			tell := vm.Operator("set_time", func(L *lua.LState) int {
				vm.Apply(L, follow, lua.LBool(afresh))
				return 0
			})
			if !s.Post(func(s *host.Service) { s.Fork(tell) }) {
				delete(all, s)
			}
		}
	}
}
