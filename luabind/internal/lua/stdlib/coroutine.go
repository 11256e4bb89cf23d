package stdlib

import (
	lua "github.com/yuin/gopher-lua"

	"luanet/luabind/internal/lua/vm"
)

var coroutineLibrary = &vm.Library{Name: "coroutine", Functions: vm.Functions{
	"close": coroutineClose, "create": coroutineCreate, "isyieldable": coroutineIsYieldable, "resume": coroutineResume,
	"running": coroutineRunning, "status": coroutineStatus, "wrap": coroutineWrap, "yield": vm.Yield,
}}

var statusNames = [...]lua.LValue{
	vm.Fresh: lua.LString("suspended"), vm.Yielded: lua.LString("suspended"), vm.Suspended: lua.LString("suspended"),
	vm.Running: lua.LString("running"), vm.Normal: lua.LString("normal"),
	vm.Finished: lua.LString("dead"), vm.Failed: lua.LString("dead"),
}

func coroutineCreate(L *lua.LState) int { return push(L, vm.NewCoroutine(L, vm.CheckFunction(L, 1))) }

func coroutineStatus(L *lua.LState) int { return push(L, statusNames[vm.CheckThread(L, 1).Status()]) }

func coroutineRunning(L *lua.LState) int {
	thread := vm.ThreadOf(L)
	return vm.Return(L, thread, lua.LBool(thread.Main))
}

func coroutineIsYieldable(L *lua.LState) int {
	return push(L, lua.LBool(vm.Opt(L, 1, vm.CheckThread, vm.ThreadOf(L)).Yieldable()))
}

func coroutineResume(L *lua.LState) int {
	co, count := vm.CheckThread(L, 1), L.GetTop()-1
	if err := vm.CheckResume(L, co, count); err != nil {
		return vm.Return(L, lua.LFalse, err.Value)
	}
	return vm.Resume(L, co, count, afterResume)
}

func afterResume(L *lua.LState) int {
	_, count, err := vm.Resumed(L)
	if err != nil {
		return vm.Return(L, lua.LFalse, err.Value)
	}
	vm.Args(L)[0] = lua.LTrue
	return count + 1
}

func coroutineWrap(L *lua.LState) int {
	co := vm.NewCoroutine(L, vm.CheckFunction(L, 1))
	return push(L, vm.Closure("", func(L *lua.LState) int {
		if err := vm.CheckResume(L, co, L.GetTop()); err != nil {
			propagate(L, err)
		}
		return vm.Resume(L, co, L.GetTop(), afterWrapped)
	}, co))
}

func afterWrapped(L *lua.LState) int {
	co, count, err := vm.Resumed(L)
	if err != nil {
		if err == co.Err() {
			vm.CheckClose(L)
			err = closeThread(co)
		}
		propagate(L, err)
	}
	return count
}

func propagate(L *lua.LState, err *vm.Error) {
	if text, ok := err.Value.(lua.LString); ok {
		vm.Raise(L, "%s", string(text))
	}
	vm.Throw(err.Value)
}

func closeThread(co *vm.Thread) *vm.Error {
	err := co.Close()
	if err != nil && err.Fatal {
		panic(err)
	}
	return err
}

func coroutineClose(L *lua.LState) int {
	co := vm.CheckThread(L, 1)
	switch status := co.Status(); {
	case status == vm.Running || status == vm.Normal:
		vm.Raise(L, "cannot close a %s coroutine", statusNames[status].String())
	case status == vm.Suspended || co.Owner != nil && status != vm.Finished:
		vm.Raise(L, "cannot close a coroutine that skynet will resume; use skynet.killthread")
	}
	vm.CheckClose(L)
	if err := closeThread(co); err != nil {
		return vm.Return(L, lua.LFalse, err.Value)
	}
	return push(L, lua.LTrue)
}
