package host

import (
	"fmt"
	"strings"

	lua "github.com/yuin/gopher-lua"

	"luanet/core"
	"luanet/luabind/internal/lua/vm"
)

// The functions by which Lua code starts, suspends and ends tasks.

func checkCallable(L *lua.LState, n int) lua.LValue {
	value := vm.Arg(L, n)
	if _, isFunction := value.(*lua.LFunction); !isFunction && vm.Metafield(L, value, "__call") == lua.LNil {
		vm.TypeError(L, n, "function")
	}
	return value
}

// returnThread spares a task that nobody asks for, so that it can be used again.
func returnThread(L *lua.LState, t *task) int {
	if !vm.WantsResults(L) {
		return 0
	}
	return vm.Return(L, t.thread.Escape())
}

func skynetFork(L *lua.LState) int {
	return returnThread(L, Of(L).fork(checkCallable(L, 1), vm.Args(L)[1:]))
}

func skynetTimeout(L *lua.LState) int {
	s, ticks := Of(L), vm.CheckInteger(L, 1)
	t := s.newTask(checkCallable(L, 2))
	if s.rare != nil && s.rare.trace.timeouts {
		t.note().origin = fmt.Sprintf("TIMER %d+%d : \n%s", s.node.Core.Now(), ticks, vm.ThreadOf(L).Traceback(1))
	}
	s.startTimer(t, ticks)
	return returnThread(L, t)
}

func tokenArg(L *lua.LState, n int) lua.LValue {
	if token := vm.Arg(L, n); lua.LVAsBool(token) {
		return vm.AsKey(token)
	}
	return vm.ThreadOf(L)
}

func (s *Service) sleep(L *lua.LState, ticks int64, token lua.LValue) int {
	s.checkToken(L, token)
	s.startTimer(s.running, ticks)
	s.fallAsleep(token)
	return vm.SuspendThen(L, afterSleep)
}

func afterSleep(L *lua.LState) int {
	if Of(L).running.takeInput().broken {
		return vm.Return(L, lua.LString("BREAK"))
	}
	return 0
}

func skynetSleep(L *lua.LState) int { return Of(L).sleep(L, vm.CheckInteger(L, 1), tokenArg(L, 2)) }

func skynetYield(L *lua.LState) int { return Of(L).sleep(L, 0, vm.ThreadOf(L)) }

func coreWaitBusy(L *lua.LState) int { return Of(L).waitThenReturn(L, waitsForWakeup) }

func coreWaitIdle(L *lua.LState) int { return Of(L).waitThenReturn(L, waitsForInput) }

func (s *Service) waitThenReturn(L *lua.LState, kind waitKind) int {
	s.beginWaitOn(L, kind, tokenArg(L, 1))
	return vm.SuspendThen(L, func(L *lua.LState) int {
		Of(L).running.takeInput()
		return 0
	})
}

func skynetWakeup(L *lua.LState) int {
	if Of(L).Wakeup(vm.AsKey(vm.Arg(L, 1))) {
		return vm.Return(L, lua.LTrue)
	}
	return 0
}

// taskOf returns the task that a thread is, or runs in.
func taskOf(thread *vm.Thread) *task {
	for thread.Parent() != nil {
		thread = thread.Parent()
	}
	t, _ := thread.Owner.(*task)
	return t
}

func (s *Service) findTask(which lua.LValue) *task {
	switch which := which.(type) {
	case *vm.Thread:
		return taskOf(which)
	case lua.LString:
		for t := range s.sessions.all() {
			if strings.Contains(t.thread.String(), string(which)) {
				return t
			}
		}
	}
	return nil
}

func skynetKillThread(L *lua.LState) int {
	s := Of(L)
	t := s.findTask(vm.Arg(L, 1))
	if t == nil || t.thread.Status() != vm.Fresh && t.thread.Status() != vm.Suspended {
		return 0
	}
	if t.wait.kind != notWaiting {
		s.cancelWait(t)
	}
	// A queue that holds the task skips it from now on.
	L.Push(t.thread.Escape())
	s.failDuty(&t.duty, &core.Failure{Reason: "killed the task that was serving it"})
	s.closeThread(t)
	s.retire(t)
	return 1
}

// coreRoot returns the task that a coroutine is running in, or nil.
func coreRoot(L *lua.LState) int {
	if t := taskOf(vm.Opt(L, 1, vm.CheckThread, vm.ThreadOf(L))); t != nil {
		return vm.Return(L, t.thread.Escape())
	}
	return vm.Return(L, lua.LNil)
}
