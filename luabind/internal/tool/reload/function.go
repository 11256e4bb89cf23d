package reload

import (
	"context"

	lua "github.com/yuin/gopher-lua"

	"luanet/luabind/internal/host"
	"luanet/luabind/internal/lua/vm"
)

// FromTask is Reload for a Lua task, which it suspends.
func FromTask(L *lua.LState, name string, dry bool) (report Report, err error) {
	s := host.Of(L)
	err = host.Await(L, func(ctx context.Context) (err error) {
		report, err = Of(s.Node()).Reload(ctx, s.Node(), s.Handle(), name, dry)
		return err
	})
	return report, err
}

var reloadFunction = vm.Function("luanet.reload", func(L *lua.LState) int {
	name, dry := vm.CheckString(L, 1), false
	if vm.Arg(L, 2) != lua.LNil {
		vm.ForEach(vm.CheckTable(L, 2), func(key, value lua.LValue) {
			if key != lua.LString("dry_run") {
				vm.ArgError(L, 2, "unknown option '%s'; the only one is dry_run", key)
			}
			dry = lua.LVAsBool(value)
		})
	}
	report, err := FromTask(L, name, dry)
	if err != nil {
		return vm.Return(L, lua.LNil, lua.LString(err.Error()))
	}
	return vm.PushInteger(L, int64(report.Services))
})
