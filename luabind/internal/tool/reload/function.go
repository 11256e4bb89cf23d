package reload

import (
	"context"
	"errors"

	lua "github.com/yuin/gopher-lua"

	"luanet/luabind/internal/host"
	"luanet/luabind/internal/lua/vm"
)

// FromTask is Reload for a Lua task, which it suspends. A report with failures is an error too.
func FromTask(L *lua.LState, name string, options Options) (report Report, err error) {
	s := host.Of(L)
	err = host.Await(L, func(ctx context.Context) (err error) {
		if report, err = Of(s.Node()).Reload(ctx, s.Node(), s.Handle(), name, options); report.Missed > 0 {
			return errors.New(report.Text)
		}
		return err
	})
	return report, err
}

var reloadFunction = vm.Function("luanet.reload", func(L *lua.LState) int {
	name, options := vm.Opt(L, 1, vm.CheckString, ""), Options{}
	if name == "" && vm.Arg(L, 1) != lua.LNil {
		vm.ArgError(L, 1, "the name is empty; give nil to reload every changed file")
	}
	if vm.Arg(L, 2) != lua.LNil {
		flags := map[lua.LValue]*bool{lua.LString("dry_run"): &options.DryRun, lua.LString("strict"): &options.Strict, lua.LString("modules"): &options.Modules}
		vm.ForEach(vm.CheckTable(L, 2), func(key, value lua.LValue) {
			if flags[key] == nil {
				vm.ArgError(L, 2, "unknown option '%s'; there are dry_run, strict and modules", key)
			}
			*flags[key] = lua.LVAsBool(value)
		})
	}
	report, err := FromTask(L, name, options)
	if err != nil {
		return vm.Return(L, lua.LNil, lua.LString(err.Error()))
	}
	return vm.PushInteger(L, int64(report.Services))
})
