package host

import (
	lua "github.com/yuin/gopher-lua"

	"luanet/luabind/internal/host/code"
	"luanet/luabind/internal/lua/stdlib"
	"luanet/luabind/internal/lua/vm"
)

type moduleState struct {
	inProgress map[string]*moduleLoad
	cacheMode  uint8
}

// A moduleLoad is a module whose chunk or init functions have not returned, and may be suspended.
type moduleLoad struct {
	task    *task
	waiters []lua.LValue
}

// require lets a module suspend while it loads. In a task, it runs the module's
// skynet.init functions before it returns; the main chunk leaves those to skynet.start.
func require(L *lua.LState) int {
	s, name := Of(L), vm.CheckString(L, 1)
	if code.IsReserved(name) && s.node.Code.NeedsBuiltIn(callerFile(L), s.packagePath(L), name) {
		name = code.BuiltInOnly + name
		vm.Args(L)[0] = lua.LString(name)
	}
	loaded := stdlib.Loaded(s.rt)
	load := s.loading.inProgress[name]
	if load != nil && load.task != s.running {
		return s.awaitModule(L, name, load)
	}
	if module := vm.GetString(loaded, name); lua.LVAsBool(module) {
		return vm.Return(L, module)
	}
	if load != nil {
		vm.Raise(L, "circular dependency: module '%s' is required while it loads", name)
	}
	if s.loading.inProgress == nil {
		s.loading.inProgress = map[string]*moduleLoad{}
	}
	load = &moduleLoad{task: s.running}
	s.loading.inProgress[name] = load
	defer func() {
		if delete(s.loading.inProgress, name); len(s.loading.inProgress) == 0 {
			s.loading.inProgress = nil
		}
		for _, waiter := range load.waiters {
			s.Wakeup(waiter)
		}
	}()
	if load.task == nil || load.task.thread.Main {
		return stdlib.Require(L)
	}
	return s.requireWithInits(L, name)
}

// callerFile returns the file of the Lua function that called require, or "".
func callerFile(L *lua.LState) string {
	caller := vm.CurrentFrame(L).Caller()
	if caller != nil && caller.Fn == vm.GetString(Of(L).rt.Globals, "require") { // a project's wrapper
		caller = caller.Caller()
	}
	if caller != nil && !caller.Fn.IsG {
		return caller.Fn.Proto.SourceName
	}
	return ""
}

func (s *Service) requireWithInits(L *lua.LState, name string) int {
	notes := s.running.note()
	outer, complete := notes.inits, false
	var inits []lua.LValue
	notes.inits = &inits
	defer func() {
		if notes.inits = outer; !complete {
			vm.SetString(stdlib.Loaded(s.rt), name, lua.LNil)
		}
	}()
	results := stdlib.Require(L)
	for i := 0; i < len(inits); i++ {
		vm.Apply(L, inits[i])
	}
	complete = true
	return results
}

func (s *Service) awaitModule(L *lua.LState, name string, load *moduleLoad) int {
	token := vm.NewTable(0, 0)
	load.waiters = append(load.waiters, token)
	s.Wait(L, token)
	module := vm.GetString(stdlib.Loaded(s.rt), name)
	if module == lua.LNil {
		vm.Raise(L, "require %s failed in the task that was loading it", name)
	}
	return vm.Return(L, module)
}

func skynetInit(L *lua.LState) int {
	s, fn := Of(L), vm.CheckFunction(L, 1)
	switch t := s.running; {
	case t != nil && t.notes != nil && t.notes.inits != nil:
		*t.notes.inits = append(*t.notes.inits, fn)
	case s.launch.initialized:
		vm.Apply(L, fn)
	default:
		s.launch.inits = append(s.launch.inits, fn)
	}
	return 0
}

func coreInitAll(L *lua.LState) int {
	Of(L).runInits(L)
	return 0
}
