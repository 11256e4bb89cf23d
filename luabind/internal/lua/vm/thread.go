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
	stack   *stack
	carrier *carrier // while it waits with Go frames on its stack
	parent  *Thread
	child   *Thread
	body    lua.LValue // a coroutine's function, until it starts
	err     *Error
	notes   *threadNotes
	index   int32 // in rt.threads
	pinned  int32 // calls in progress that may not yield
	status  Status
	closing bool
	escaped bool

	// Quiet is set by the sweep, and cleared when the thread runs.
	Quiet bool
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

// ThreadOf returns the running thread.
func ThreadOf(L *lua.LState) *Thread { return RuntimeOf(L).current.Escape() }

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

// Stack turns the runtime's state to the stack of t, which is about to be run, and returns it.
func (t *Thread) Stack() *lua.LState {
	t.rt.use(t.ownStack())
	t.rt.window.LocalBase = 0
	return &t.rt.state
}

func (t *Thread) ownStack() *stack {
	if t.stack == nil {
		rt := t.rt
		t.stack, t.index = take(&rt.Pool.stacks, newStack), int32(len(rt.threads))
		t.stack.rt, t.stack.thread = rt, t
		rt.threads = append(rt.threads, t)
	}
	return t.stack
}

// halt and proceed are how a thread stops running, for a while or for good, and goes on.
func (t *Thread) halt(status Status) {
	if n := t.notes; n != nil {
		if n.leave != nil && status < Finished {
			n.resume = n.leave()
		}
		n.watch.pause()
	}
	t.status = status
}

func (t *Thread) proceed(status Status) {
	if n := t.notes; n != nil && t.status != Normal {
		if n.watch.resume(); n.resume != nil && t.err == nil && !t.closing {
			n.resume()
		}
		n.resume = nil
	}
	t.status = status
}

// threadNotes are what few threads have.
type threadNotes struct {
	watch  *stopwatch
	leave  func() (resume func())
	resume func()
}

func (t *Thread) note() *threadNotes {
	if t.notes == nil {
		t.notes = &threadNotes{}
	}
	return t.notes
}

// AroundWaits has leave called whenever the running thread is about to wait, and what leave returns
// when the thread goes on. Neither may run Lua code. A nil leave ends this.
func AroundWaits(L *lua.LState, leave func() (resume func())) {
	RuntimeOf(L).current.note().leave = leave
}

// errAbandoned unwinds the goroutine of a thread that is ended while it waits.
var errAbandoned = &Error{Value: lua.LNil, Fatal: true}

// abandon ends the coroutine that t waits for, and then frees t's goroutine if it holds one.
func (t *Thread) abandon(end func(child *Thread)) {
	if child := t.child; child != nil {
		t.child, child.parent = nil, nil
		end(child)
	}
	if t.carrier != nil {
		t.err = errAbandoned
		t.Run()
		t.err = nil
	}
}

// Close ends a thread that is not running, and runs its pending __close
// metamethods. It returns the error that the thread or one of those raised.
func (t *Thread) Close() *Error {
	t.abandon(func(child *Thread) { _ = child.Close() }) // t is being closed, so nobody can catch this
	if t.stack != nil && len(t.stack.closing) > 0 {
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
	if t.child != nil || t.carrier != nil {
		t.abandon((*Thread).Discard)
	}
	t.status, t.err, t.body = Finished, nil, nil
	if t.stack == nil {
		return
	}
	rt := t.rt
	last := len(rt.threads) - 1
	moved := rt.threads[last]
	rt.threads[t.index], moved.index = moved, t.index
	rt.threads[last], rt.threads = nil, rt.threads[:last]
	rt.Pool.putStack(t.stack)
	t.stack = nil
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
	for _, value := range t.Registers() {
		if value != nil {
			visit(value)
		}
	}
	if t.stack != nil {
		for frame := t.stack.frame; frame != nil; frame = frame.Parent {
			visit(frame.Fn)
		}
	}
}

// Registers returns the thread's whole stack in place. Unused slots may be Go's nil.
func (t *Thread) Registers() []lua.LValue {
	if t.stack == nil {
		return nil
	}
	return t.stack.array[:t.stack.top]
}

// Do runs fn on a new main thread, which must not suspend, and returns what it raised.
func (rt *Runtime) Do(fn func(L *lua.LState)) *Error {
	t := &Thread{rt: rt, Main: true}
	t.ownStack().push(Operator("do", func(L *lua.LState) int {
		fn(L)
		return 0
	}))
	rt.pinned++
	t.Run()
	rt.pinned--
	return t.Close()
}
