package vm

import (
	"fmt"

	lua "github.com/yuin/gopher-lua"
)

// Status is where a thread stands.
type Status uint8

const (
	Fresh     Status = iota // not started
	Running                 // on the CPU
	Normal                  // waiting for a coroutine that it resumed
	Yielded                 // waiting for coroutine.resume
	Suspended               // waiting for the host; see Suspend
	Finished                // returned, or closed
	Failed                  // raised; its stack stays for tracebacks until Close
)

// A Thread is Lua's thread value: a coroutine, or the root of one of the host's tasks.
type Thread struct {
	rt      *Runtime
	state   *state
	carrier *carrier
	parent  *Thread
	child   *Thread
	body    lua.LValue // a coroutine's function, until it starts
	err     *Error
	watch   *stopwatch
	leave   func() (resume func()) // see AroundWaits
	index   int32                  // in rt.threads
	pinned  int32                  // calls in progress that may not yield
	status  Status
	closing bool
	escaped bool

	// Main marks a root that Lua sees as the main thread.
	Main bool
	// Owner is the task of a root thread, and nil for a coroutine.
	Owner any
}

func (t *Thread) String() string       { return fmt.Sprintf("thread: %p", t) }
func (t *Thread) Type() lua.LValueType { return lua.LTThread }

// Status returns where the thread stands.
func (t *Thread) Status() Status { return t.status }

// Err returns what a failed thread raised.
func (t *Thread) Err() *Error { return t.err }

// Parent returns the thread that resumed t and waits for it, or nil.
func (t *Thread) Parent() *Thread { return t.parent }

// ThreadOf returns the thread that L belongs to.
func ThreadOf(L *lua.LState) *Thread { return stateOf(L).thread.Escape() }

// Escape notes that Lua code may now hold t, and returns it.
func (t *Thread) Escape() *Thread {
	t.escaped = true
	return t
}

// Escaped reports whether t may still be held elsewhere. If not, its owner may use it again.
func (t *Thread) Escaped() bool { return t.escaped }

// InitRoot makes t a fresh root thread. Push a function and its arguments on
// its Stack, call Run until it ends, then Close it.
func (t *Thread) InitRoot(rt *Runtime, owner any) { *t = Thread{rt: rt, Owner: owner} }

// Stack returns the thread's stack, and lends it one if it has none.
func (t *Thread) Stack() *lua.LState {
	if t.state == nil {
		rt := t.rt
		s := take(&rt.Pool.states, newState)
		s.G, s.ctx, s.rt, s.thread = &rt.shared, (*hook)(s), rt, t
		t.state, t.index = s, int32(len(rt.threads))
		rt.threads = append(rt.threads, t)
	}
	return t.state.lua()
}

// Run starts or continues the thread, until it yields, suspends or ends.
func (t *Thread) Run() Status {
	rt := t.rt
	if t.carrier == nil {
		t.carrier = take(&rt.Pool.carriers, newCarrier)
		t.carrier.thread = t
	}
	previous := rt.current
	rt.current, t.status = t, Running
	if t.watch != nil {
		t.watch.resume()
	}
	t.carrier.enter()
	if t.watch != nil {
		t.watch.pause()
	}
	rt.current = previous
	if t.status >= Finished {
		rt.Pool.putCarrier(t.carrier)
		t.carrier = nil
	}
	return t.status
}

// main runs on the carrier.
func (t *Thread) main() {
	defer func() {
		if t.status != Finished {
			t.err, t.status = t.state.caught(recover()), Failed
		}
	}()
	if s := t.state; t.closing {
		t.err = s.recoverTo(checkpoint{}, t.err, nil)
	} else {
		Call(s.lua(), s.registers.top-1, lua.MultRet)
	}
	t.status = Finished
}

// pause hands control to whoever called Run. It returns false if the thread must end instead.
func (t *Thread) pause(status Status) bool {
	var resume func()
	if t.leave != nil {
		resume = t.leave()
	}
	t.status = status
	t.carrier.leave(struct{}{})
	if resume != nil && t.err == nil {
		resume()
	}
	return t.err == nil
}

// errClosed unwinds the goroutine of a thread that is closed while it waits.
var errClosed = &Error{Value: lua.LNil, Fatal: true}

// errDiscarded does the same, and tells its coroutines to run no Lua code either.
var errDiscarded = &Error{Value: lua.LNil, Fatal: true}

func (t *Thread) abandon(reason *Error) {
	if t.carrier != nil {
		t.err = reason
		t.Run()
		t.err = nil
	}
}

// Close ends a thread that is not running, and runs its pending __close
// metamethods. It returns the error that the thread or one of those raised.
func (t *Thread) Close() *Error {
	t.abandon(errClosed)
	if t.state != nil && len(t.state.closing) > 0 {
		t.closing = true
		t.rt.pinned++
		t.pinned++
		t.Run()
		t.rt.pinned--
	}
	err := t.err
	t.Discard()
	return err
}

// Discard ends a thread that is not running, and runs no Lua code.
func (t *Thread) Discard() {
	t.abandon(errDiscarded)
	t.status, t.err, t.body = Finished, nil, nil
	if t.state == nil {
		return
	}
	rt := t.rt
	last := len(rt.threads) - 1
	moved := rt.threads[last]
	rt.threads[t.index], moved.index = moved, t.index
	rt.threads[last], rt.threads = nil, rt.threads[:last]
	rt.Pool.putState(t.state)
	t.state = nil
}

// References visits every value that the thread holds.
func (t *Thread) References(visit func(lua.LValue)) {
	if t.body != nil {
		visit(t.body)
	}
	if t.child != nil {
		visit(t.child)
	}
	if t.err != nil {
		visit(t.err.Value)
	}
	if owner, ok := t.Owner.(Referrer); ok {
		owner.References(visit)
	}
	s := t.state
	if s == nil {
		return
	}
	for _, value := range s.registers.array[:s.registers.top] {
		if value != nil {
			visit(value)
		}
	}
	for frame := s.currentFrame; frame != nil; frame = frame.Parent {
		visit(frame.Fn)
	}
	for _, pending := range s.closing {
		visit(pending.value)
	}
}

// Registers returns the thread's whole stack in place. Unused slots are Go's nil.
func (t *Thread) Registers() []lua.LValue {
	if t.state == nil {
		return nil
	}
	return t.state.registers.array[:t.state.registers.top]
}

// CheckSuspend raises if the running code may not wait for the host.
func CheckSuspend(L *lua.LState) {
	if stateOf(L).rt.pinned > 0 {
		Raise(L, "attempt to yield across a C-call boundary")
	}
}

// Suspend pauses the running thread and all that resumed it, until the host
// runs their root again. The caller has passed CheckSuspend.
func Suspend(L *lua.LState) {
	if t := stateOf(L).thread; !t.pause(Suspended) {
		panic(t.err)
	}
}

// Do runs fn on a new main thread, which must not suspend, and returns what it raised.
func (rt *Runtime) Do(fn func(L *lua.LState)) *Error {
	t := &Thread{rt: rt, Main: true}
	t.Stack().Push(Operator("do", func(L *lua.LState) int {
		fn(L)
		return 0
	}))
	rt.pinned++
	t.Run()
	rt.pinned--
	return t.Close()
}
