package sweep

import (
	"slices"

	lua "github.com/yuin/gopher-lua"

	"luanet/luabind/internal/lua/vm"
)

// takeFinalizable empties the runtime's list, and returns each object on it once, oldest first.
func takeFinalizable(rt *vm.Runtime) []lua.LValue {
	listed, seen := rt.Finalizable, addressSet{}
	rt.Finalizable = nil
	return slices.DeleteFunc(listed, func(object lua.LValue) bool { return object == nil || !seen.add(object) })
}

// finalizerCaller keeps a finalizer from being named after the instruction that the sweep interrupts.
var finalizerCaller = vm.Operator("__gc", func(L *lua.LState) int {
	vm.Call(L, 1, 0)
	return 0
})

// finalize calls the __gc of each doomed object. If an interrupt ends it, the rest wait for the next sweep.
func (m *Meter) finalize(L *lua.LState) {
	if m.finalizing || !vm.HasCarrier(L) {
		return
	}
	m.finalizing = true
	defer func() { m.finalizing = false }()
	for len(m.doomed) > 0 && vm.Reserve(L, 3) {
		last := len(m.doomed) - 1
		object := m.doomed[last]
		m.doomed[last], m.doomed = nil, m.doomed[:last]
		finalizer := vm.Metafield(L, object, "__gc")
		if finalizer == lua.LNil {
			continue
		}
		vm.Return(L, finalizerCaller, finalizer, object)
		if err := vm.PCallPinned(L, 2, 0, nil); err != nil && m.OnError != nil {
			m.OnError(err)
		}
	}
	if len(m.doomed) == 0 {
		m.doomed = nil
	}
}

// FinalizeAll calls every __gc that has not run, newest first, as a service ends.
func FinalizeAll(L *lua.LState) {
	m := Of(vm.RuntimeOf(L))
	m.abandonCycle()
	m.doomed = append(takeFinalizable(m.rt), m.doomed...)
	// Files and connections must close even if a finalizer opened them, or was interrupted.
	defer func() {
		m.doomed = slices.DeleteFunc(append(m.doomed, takeFinalizable(m.rt)...), func(object lua.LValue) bool {
			finalizer, ok := vm.Metafield(L, object, "__gc").(*lua.LFunction)
			return !ok || !finalizer.IsG || object.Type() != lua.LTUserData
		})
		m.finalize(L)
	}()
	m.finalize(L)
}
