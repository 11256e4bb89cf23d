package admin

import (
	"context"
	"fmt"

	lua "github.com/yuin/gopher-lua"

	"luanet/luabind/internal/host"
	"luanet/luabind/internal/lua/vm"
	"luanet/luabind/internal/tool/reload"
)

// OpenInspect pushes luanet.inspect, by which the console looks at services that may be stuck.
var OpenInspect = host.Opener(&vm.Library{Name: "inspect", Functions: vm.Functions{
	"stat": inspectStat, "tasks": inspectTasks, "reload": inspectReload, "select": inspectSelect,
}})

var statShape = vm.NewShape("cpu", "message", "mqlen", "task")

func inspectStat(L *lua.LState) int {
	target := host.Of(L).Node().LuaService(host.CheckHandle(L, 1))
	if target == nil {
		return 0
	}
	f := figuresOf(target)
	return vm.Return(L, statShape.New(vm.Integer(int64(f.Busy)), vm.Integer(int64(f.Messages)), vm.Integer(int64(f.Queued)), vm.Integer(int64(f.Tasks))))
}

func inspectTasks(L *lua.LState) int {
	handle := host.CheckHandle(L, 1)
	target, tracebacks := host.Of(L).Node().LuaService(handle), [][2]string(nil)
	if target == nil || !host.Await(L, func(ctx context.Context) bool {
		return inspect(ctx, target, func(s *host.Service, running string) {
			if running != "" {
				tracebacks = append(tracebacks, [2]string{"running", running})
			}
			for _, info := range s.Tasks() {
				tracebacks = append(tracebacks, [2]string{fmt.Sprintf("%s session: %d", info.Thread, info.Session), info.Traceback()})
			}
		})
	}) {
		vm.Raise(L, "service %s is gone, or does not answer", handle)
	}
	table := vm.NewTable(0, len(tracebacks))
	for _, pair := range tracebacks {
		vm.SetString(table, pair[0], lua.LString(pair[1]))
	}
	return vm.Return(L, table)
}

func inspectReload(L *lua.LState) int {
	report, err := reload.FromTask(L, vm.CheckString(L, 1), reload.Options{DryRun: lua.LVAsBool(vm.Arg(L, 2))})
	if err != nil {
		vm.Throw(lua.LString(err.Error()))
	}
	return vm.Return(L, lua.LString(report.Text))
}

func inspectSelect(L *lua.LState) int {
	found, err := host.Of(L).Node().SelectOne(vm.CheckString(L, 1))
	if err != nil {
		vm.Throw(lua.LString(err.Error()))
	}
	return vm.Return(L, vm.Integer(int64(found.Handle())))
}
