package testrun

import (
	"os"
	"regexp"
	"slices"

	lua "github.com/yuin/gopher-lua"

	"luanet/core"
	"luanet/luabind/internal/host"
	"luanet/luabind/internal/lua/vm"
	"luanet/luabind/internal/module/entity"
)

var declaresTests = regexp.MustCompile(`\b(it|describe|pending)\s*[("']`)

// openTester pushes luanet.tester, which lualib/types/luanet/tester.lua describes.
func (r *nodeRun) openTester(L *lua.LState) int {
	source, _ := os.ReadFile(r.path) // loading it will report any trouble
	library := vm.Library{
		Name: "tester",
		Constants: map[string]lua.LValue{
			"path": lua.LString(r.path), "pattern": lua.LString(r.options.Pattern), "looks_plain": lua.LBool(!declaresTests.Match(source)),
		},
		Functions: vm.Functions{
			"on_trouble": r.luaOnTrouble, "wanted": r.luaWanted, "begin": r.luaBegin, "settle": r.luaSettle,
			"keep_entities": r.luaKeepEntities, "keep_shared": r.luaKeepShared,
			"set_date": r.luaSetDate, "take_name": r.luaTakeName, "take_remote": luaTakeRemote,
			"unwatched": r.luaUnwatched, "services": r.luaServices, "kill_others": r.luaKillOthers, "tasks": luaTasks,
			"wait":    procedure(func(L *lua.LState) { host.Of(L).WaitIdle(L, vm.Arg(L, 1)) }),
			"fail":    procedure(func(L *lua.LState) { r.fail(vm.Display(L, vm.Arg(L, 1))) }),
			"pending": procedure(func(*lua.LState) { r.update(func(current *result) { current.pending = true }) }),
			"finish":  procedure(func(L *lua.LState) { r.finish(lua.LVAsBool(vm.Arg(L, 1))) }),
			"mock":    procedure(r.luaMock),
			"done":    procedure(r.luaDone),
		},
	}
	return vm.Return(L, library.New())
}

func procedure(do func(L *lua.LState)) lua.LGFunction {
	return func(L *lua.LState) int {
		do(L)
		return 0
	}
}

func (r *nodeRun) luaOnTrouble(L *lua.LState) int {
	s := host.Of(L)
	vm.SetString(s.Runtime().Registry(), "luanet.on_trouble", vm.CheckFunction(L, 1)) // keeps it from the sweep
	r.node.Core.Watch(s.Handle(), func() { r.node.Stopping.Abort(0, nil) })
	r.mu.Lock()
	defer r.mu.Unlock()
	r.tester, r.onTrouble = s, vm.Arg(L, 1)
	return 0
}

// luaWanted spares later seeds the wait for a test that has run out of time.
func (r *nodeRun) luaWanted(L *lua.LState) int {
	index := int(vm.CheckInteger(L, 1))
	r.mu.Lock()
	defer r.mu.Unlock()
	earlier := r.kept[index]
	return vm.Return(L, lua.LBool(index >= r.first && (earlier == nil || !earlier.timedOut)))
}

func (r *nodeRun) luaBegin(L *lua.LState) int {
	r.begin(int(vm.CheckInteger(L, 1)), vm.CheckString(L, 2), int(vm.CheckInteger(L, 3)))
	if r.seed != 0 {
		r.simulation.Shuffle(r.seed)
	}
	return vm.PushInteger(L, int64(r.seed))
}

func (r *nodeRun) luaSettle(L *lua.LState) int {
	s := host.Of(L)
	s.Request(L, func(session int32) {
		r.simulation.WhenSettled(func() {
			m := core.NewMessage(0, core.TypeResponse, session, nil, 0)
			_ = r.node.Core.Send(s.Handle(), &m) // the test may have ended its service
		})
	})
	return 0
}

func (r *nodeRun) luaUnwatched(L *lua.LState) int {
	set := func(unwatched bool) {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.unwatched = unwatched
	}
	set(true)
	defer set(false)
	vm.Apply(L, vm.CheckFunction(L, 1))
	return 0
}

func (r *nodeRun) luaServices(L *lua.LState) int {
	set := vm.NewTable(0, 0)
	for _, s := range r.node.LuaServices() {
		vm.SetInt(set, int64(s.Handle()), lua.LTrue)
	}
	return vm.Return(L, set)
}

func (r *nodeRun) luaKillOthers(L *lua.LState) int {
	spared := vm.CheckTable(L, 1)
	for _, s := range slices.Backward(r.node.LuaServices()) {
		if !s.IsSystem() && vm.GetInt(spared, int64(s.Handle())) == lua.LNil {
			r.node.Kill(s.Handle())
		}
	}
	return 0
}

func (r *nodeRun) luaKeepEntities(L *lua.LState) int {
	restore := entity.Checkpoint(r.node)
	return vm.Return(L, vm.Function("restore_entities", procedure(func(*lua.LState) { restore() })))
}

func luaTasks(L *lua.LState) int {
	var threads []lua.LValue
	for _, task := range host.Of(L).Tasks() {
		threads = append(threads, task.Thread)
	}
	return vm.Return(L, vm.NewList(threads))
}

func (r *nodeRun) luaMock(L *lua.LState) {
	if name := vm.CheckString(L, 1); lua.LVAsBool(vm.Arg(L, 2)) {
		r.mocked.Store(name, true)
	} else {
		r.mocked.Delete(name)
	}
}

func (r *nodeRun) luaDone(*lua.LState) {
	r.mu.Lock()
	r.complete = true
	r.mu.Unlock()
	r.node.Stopping.Abort(0, nil)
}
