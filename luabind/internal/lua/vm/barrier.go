package vm

import (
	"sync/atomic"

	lua "github.com/yuin/gopher-lua"
)

// While a sweep goes in slices, the program may put a value that the sweep has yet to find in a place
// that it has passed. So each value that is written to a marked table or to an upvalue is shown to it.
// Set has no runtime at hand, which is why a table's mark is the number of the sweep.

// markers has the sweeps that are under way in the process. Number 0 is no mark.
var markers [marked>>markShift + 1]atomic.Pointer[Runtime]

// BeginMarking has show called with such values. It returns false if all numbers are taken for now.
func (rt *Runtime) BeginMarking(show func(lua.LValue)) bool {
	for number := 1; number < len(markers); number++ {
		if markers[number].CompareAndSwap(nil, rt) {
			rt.show, rt.mark = show, tableFlags(number)<<markShift
			return true
		}
	}
	return false
}

// EndMarking must follow an Unmark of each table that the runtime may use again.
func (rt *Runtime) EndMarking() {
	if rt.show != nil {
		markers[rt.mark>>markShift].Store(nil)
		rt.show, rt.mark = nil, 0
	}
}

// Mark reports whether t, which is no view, was unmarked.
func (rt *Runtime) Mark(t *lua.LTable) bool {
	fresh := !IsMarked(t)
	tableOf(t).flags |= rt.mark
	return fresh
}

// IsMarked is for a table of a runtime that has begun marking.
func IsMarked(t *lua.LTable) bool { return tableOf(t).flags&marked != 0 }

// Unmark undoes Mark.
func Unmark(t *lua.LTable) { tableOf(t).flags &^= marked }

// Wrote is for Go code that has put v in an upvalue, on another thread's stack, or elsewhere in a Span across a poll.
func (rt *Runtime) Wrote(v lua.LValue) {
	if rt.show != nil {
		rt.show(v)
	}
}

func (t *table) wrote(key, value lua.LValue) {
	if t.flags&marked != 0 {
		show := markers[t.flags>>markShift].Load().show
		show(key)
		show(value)
	}
}

// OpenUpvalues visits the variables on t's stack that closures share.
func (t *Thread) OpenUpvalues(visit func(lua.LValue)) {
	if t.stack != nil {
		for u := t.stack.open; u != nil; u = u.next {
			visit(*u.place())
		}
	}
}
