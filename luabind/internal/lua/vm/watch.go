package vm

import (
	"slices"

	lua "github.com/yuin/gopher-lua"
)

// An Event is what a watcher is told of. It concerns CurrentFrame.
type Event uint8

const (
	Called    Event = iota // the function is about to begin
	Stepping               // the instruction at Frame.Pc is about to run
	Returning              // its results are ready
)

// A Watcher may read the stack, call Lua code and raise.
type Watcher func(L *lua.LState, event Event)

// Watch tells watcher of every call, instruction and return in the runtime, until stop is called.
func (rt *Runtime) Watch(watcher Watcher) (stop func()) {
	rt.watchers, rt.watched = append(slices.Clip(rt.watchers), &watcher), true
	return func() {
		rt.watchers = slices.DeleteFunc(slices.Clone(rt.watchers), func(other *Watcher) bool { return other == &watcher })
		rt.watched = len(rt.watchers) > 0
	}
}

// Transferred returns which of the running function's locals are its arguments or results, while a watcher is told of those.
func (rt *Runtime) Transferred(f *Frame) (first, count int) {
	if rt.transfer.frame != f {
		return 0, 0
	}
	return rt.transfer.first, rt.transfer.count
}

type transfer struct {
	frame        *Frame
	first, count int
}

func (rt *Runtime) tell(event Event, values transfer) {
	s, outer := rt.stack, rt.transfer
	top := s.top
	if f := s.frame; !f.Fn.IsG {
		s.cover(f)
		s.top = max(s.top, top) // an instruction may have left all its values there
	}
	if values.frame != nil {
		rt.transfer = values
	}
	for _, watcher := range rt.watchers {
		(*watcher)(&rt.state, event)
	}
	s.top, rt.transfer = top, outer
}

func (rt *Runtime) reportCall(f *Frame) {
	if f.flags&watched != 0 || f.hidden() {
		return
	}
	count := rt.stack.top - f.base
	if f.flags |= watched; !f.Fn.IsG {
		count = int(f.Fn.Proto.NumParameters)
	}
	rt.tell(Called, transfer{f, 1, count})
}

func (rt *Runtime) reportReturn(f *Frame, first, count int) {
	if !f.hidden() {
		rt.tell(Returning, transfer{f, first - f.base + 1, count})
	}
}

func (rt *Runtime) step(in *Instruction) {
	f := rt.stack.frame
	if f.at = in; f.Pc() == 1 {
		rt.reportCall(f)
	}
	rt.tell(Stepping, transfer{})
	switch {
	case in.Code == OpReturn && in.N == AllValues:
		rt.reportReturn(f, f.base+int(in.A), rt.stack.top-f.base-int(in.A))
	case in.Code == OpReturn:
		rt.reportReturn(f, f.base+int(in.A), int(in.N))
	}
}
