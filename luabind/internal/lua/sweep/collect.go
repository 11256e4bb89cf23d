package sweep

import (
	"slices"

	lua "github.com/yuin/gopher-lua"

	"luanet/luabind/internal/lua/vm"
)

// collect does one whole sweep, short of calling finalizers. The order is Lua's:
// an object that is to be finalized leaves weak values first, and weak keys only later.
func (m *Meter) collect() {
	w := newWalk(m.rt).run()
	early := len(w.weakValues)
	cleared := w.clearValues(w.weakValues)

	doomed := w.takeUnreachableFinalizable()
	for _, object := range doomed {
		w.mark(object)
	}
	w.drain()
	m.doomed = append(doomed, m.doomed...)

	cleared += w.clearValues(w.weakValues[early:]) + w.clearKeys() + w.endAbandonedCoroutines()
	for _, holder := range w.weakHolders {
		holder.DropDead(w.isDead)
	}
	m.rt.DropCaches()
	// A removed key is listed until its table grows, and a dead one may hold any amount.
	for _, t := range append(w.untidy, w.weakKeys...) {
		if slices.ContainsFunc(vm.StorageOf(t).Keys, w.isDead) {
			vm.DropRemoved(t, w.isDead)
			cleared++
		}
	}
	m.record(w)
	m.schedule(cleared > 0 || len(doomed) > 0)
}

func (w *walk) clearValues(tables []*lua.LTable) (cleared int) {
	for _, t := range tables {
		storage := vm.StorageOf(t)
		for i, item := range storage.Items {
			if w.isDead(item) {
				vm.SetInt(t, int64(i+1), lua.LNil)
				cleared++
			}
		}
		for name, value := range storage.Named {
			if w.isDead(value) {
				vm.SetString(t, name, lua.LNil)
				cleared++
			}
		}
		for key, value := range storage.Hashed {
			if w.isDead(value) {
				vm.Set(t, key, lua.LNil)
				cleared++
			}
		}
	}
	return cleared
}

func (w *walk) clearKeys() (cleared int) {
	for _, t := range w.weakKeys {
		for key := range vm.StorageOf(t).Hashed {
			if w.isDead(key) {
				vm.Set(t, key, lua.LNil)
				cleared++
			}
		}
	}
	return cleared
}

// endAbandonedCoroutines runs no __close, as Lua does not for a coroutine that it collects.
func (w *walk) endAbandonedCoroutines() (ended int) {
	for _, thread := range w.rt.Threads() {
		if w.isDead(thread) {
			thread.Discard()
			ended++
		}
	}
	return ended
}

// takeFinalizable empties the runtime's list, and returns each object on it once, oldest first.
func takeFinalizable(rt *vm.Runtime) []lua.LValue {
	listed, seen := rt.Finalizable, addressSet{}
	rt.Finalizable = nil
	return slices.DeleteFunc(listed, func(object lua.LValue) bool { return !seen.add(object) })
}

func (w *walk) takeUnreachableFinalizable() (unreachable []lua.LValue) {
	for _, object := range takeFinalizable(w.rt) {
		if w.isDead(object) {
			unreachable = append(unreachable, object)
		} else {
			w.rt.Finalizable = append(w.rt.Finalizable, object)
		}
	}
	return unreachable
}

// finalizerCaller keeps a finalizer from being named after the instruction that the sweep interrupts.
var finalizerCaller = vm.Operator("__gc", func(L *lua.LState) int {
	vm.Call(L, 1, 0)
	return 0
})

// finalize calls the __gc of each doomed object. If an interrupt ends it, the rest wait for the next sweep.
func (m *Meter) finalize(L *lua.LState) {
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
