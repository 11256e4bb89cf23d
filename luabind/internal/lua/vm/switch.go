package vm

import (
	"iter"

	lua "github.com/yuin/gopher-lua"
)

// Threads run on a carrier: a goroutine that Run enters as a coroutine. A thread that stops with no Go
// frames on its stack just returns, and the carrier goes on with the next thread or back to the pool.
// One that has such frames keeps the carrier until it is resumed, and Run takes another for the next.
//
// Entering a carrier and leaving it is a large part of a small message's cost. So Run begins on its caller's own
// goroutine, and moves to a carrier just before the first thing that might have to wait with Go frames:
// any Go function that is not marked as flat, a poll, or a metamethod that Go code calls.

type carrier struct {
	rt    *Runtime
	held  bool // by a thread that waits
	enter func() (struct{}, bool)
	leave func(struct{}) bool
	stop  func()
}

func newCarrier() *carrier {
	c := &carrier{}
	c.enter, c.stop = iter.Pull(func(leave func(struct{}) bool) {
		c.leave = leave
		for more := true; more; more = leave(struct{}{}) {
			for rt := c.rt; rt.following != nil && rt.following.carrier == nil; {
				rt.following.main()
			}
		}
	})
	return c
}

// Run starts or continues a thread that nothing has resumed, until it suspends or ends.
func (t *Thread) Run() Status {
	rt := t.rt
	previous, outer, base := rt.current, rt.carrier, rt.window.LocalBase
	rt.following = t
	for ; rt.following.child != nil; rt.following = rt.following.child {
		rt.following.proceed(Normal)
	}
	if first := rt.following; first.carrier == nil && first.notes == nil && !first.closing && !rt.watched && !rt.wantsCarrier {
		rt.carrier = nil
		first.main()
	}
	for rt.following != nil {
		c := rt.following.carrier
		if c == nil {
			c = take(&rt.Pool.carriers, newCarrier)
		}
		rt.carrier, c.rt, c.held = c, rt, false
		if c.enter(); !c.held {
			rt.Pool.putCarrier(c)
		}
	}
	rt.current, rt.carrier, rt.stack, rt.window.LocalBase = previous, outer, nil, base
	if previous != nil {
		rt.use(previous.stack)
	} else {
		rt.point(nil)
	}
	return t.status
}

func (rt *Runtime) use(s *stack) {
	rt.stack = s
	rt.point(&s.registry)
}

func (t *Thread) takeOver() {
	t.rt.current, t.rt.following, t.Quiet = t, nil, false
	t.rt.use(t.stack)
	t.proceed(Running)
}

// main runs t until it pauses or ends.
func (t *Thread) main() {
	rt, s, fresh := t.rt, t.stack, t.status == Fresh
	t.takeOver()
	returned := false
	defer func() {
		if returned {
			return
		}
		if raised := recover(); raised == errNeedsCarrier {
			s.top, rt.following = s.frame.base+int(s.frame.extra), t
		} else {
			t.err = s.caught(raised)
			t.end(Failed)
		}
	}()
	if t.closing {
		t.err = s.recoverTo(checkpoint{}, t.err, nil)
	} else {
		if fresh {
			s.begin(0, 0, AllValues, returnsToGo)
		}
		s.execute(nil)
	}
	if returned = true; rt.paused {
		rt.paused = false
	} else {
		t.end(Finished)
	}
}

// mustMove reports whether the running thread has paused, to go on from the same place on a carrier.
func (rt *Runtime) mustMove() bool {
	if rt.carrier == nil && rt.stack.nesting == 0 {
		rt.following, rt.paused = rt.current, true
	}
	return rt.paused
}

var errNeedsCarrier = &Error{Value: lua.LNil, Fatal: true}

// NeedCarrier is for a flat function that finds it must call Lua code. It may begin
// the function again, so that must have done nothing yet. It is slow, but only once.
func NeedCarrier(L *lua.LState) {
	if rt := RuntimeOf(L); rt.carrier == nil && rt.stack.nesting == 0 {
		rt.wantsCarrier = true
		panic(errNeedsCarrier)
	}
}

// HasCarrier is false inside a flat function that has not needed one. Lua code that it calls cannot wait.
func HasCarrier(L *lua.LState) bool { return RuntimeOf(L).carrier != nil }

func (t *Thread) end(status Status) {
	t.halt(status)
	t.rt.following = t.parent
}

// switchTo hands control to another thread, or for nil to the host. It is the last statement of
// a Go function, and then takes that function's place when the running thread goes on.
func (rt *Runtime) switchTo(next *Thread, then lua.LGFunction) int {
	if s := rt.stack; s.nesting == 0 {
		rt.following, rt.paused, s.frame.then = next, true, then
		s.frame.flags |= watched
		return pending
	}
	rt.block(next)
	return then(&rt.state)
}

// block is switchTo for a thread that must keep its Go stack.
func (rt *Runtime) block(next *Thread) {
	t, c, base := rt.current, rt.carrier, rt.window.LocalBase
	rt.following, t.carrier, c.held = next, c, true
	c.leave(struct{}{})
	t.carrier, rt.window.LocalBase = nil, base
	if t.takeOver(); t.err != nil {
		panic(t.err)
	}
}

// CheckSuspend raises if the running code may not wait for the host.
func CheckSuspend(L *lua.LState) {
	if rt := RuntimeOf(L); rt.pinned > 0 || rt.carrier == nil && rt.stack.nesting > 0 {
		Raise(L, "attempt to yield across a C-call boundary")
	}
}

// Suspend pauses the running thread and all that resumed it, until the host
// runs their root again. The caller has passed CheckSuspend.
func Suspend(L *lua.LState) { RuntimeOf(L).suspendAll().block(nil) }

// SuspendThen is Suspend as a Go function's last statement, which returns what this does. then takes
// the function's place afterwards, with the same arguments, so the thread needs no goroutine meanwhile.
func SuspendThen(L *lua.LState, then lua.LGFunction) int {
	return RuntimeOf(L).suspendAll().switchTo(nil, then)
}

func (rt *Runtime) suspendAll() *Runtime {
	for t := rt.current; t != nil; t = t.parent {
		t.halt(Suspended)
	}
	return rt
}
