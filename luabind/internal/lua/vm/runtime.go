package vm

import (
	"context"
	"io"
	"reflect"
	"slices"
	"time"

	lua "github.com/yuin/gopher-lua"
)

// PollInterval is the instructions between two calls of Host.Poll: about 10 µs.
// It bounds how long an interrupt or a woken service waits.
const PollInterval = 400

// A Host is what a runtime runs inside.
type Host interface {
	// Poll is called between instructions and from long library calls. It may raise.
	Poll(L *lua.LState)
	// Block runs work, which may wait on the outside world. See Blocking.
	Block(L *lua.LState, work func(context.Context))
	// Now is the time of day, which a test may run faster than the real one.
	Now() time.Time
}

// A Referrer is a Go value that holds Lua values and shows them to the sweep.
// Userdata values, thread owners, locals and the host may implement it.
type Referrer interface {
	References(visit func(lua.LValue))
}

// A Runtime is one Lua universe: globals, metatables and threads. One goroutine
// at a time may use it.
type Runtime struct {
	fuel      int // instructions until the next tick
	untilPoll int // used instead of fuel while stepping
	steppers  []*func(*lua.LState)
	// amendsOperators is set once a metatable needs more than the VM does. See amendOperator.
	amendsOperators bool

	Host Host
	// Pool lends stacks and goroutines. The host may swap it while no thread runs.
	Pool    *Pool
	Globals *lua.LTable
	// Finalizable lists the objects given a metatable with __gc, oldest first, perhaps twice.
	Finalizable []lua.LValue
	// Instructions and Charged (bytes that library calls allocated) only rise. They pace the sweep.
	Instructions, Charged int64

	shared  global
	current *Thread
	threads []*Thread // those that hold a stack
	pinned  int       // calls in progress that may not suspend
	locals  []local
}

type local struct{ key, value any }

// NewRuntime returns a runtime with no globals; the standard library sets them.
// A nil host gives one that is never interrupted, for tools and tests.
func NewRuntime(host Host, pool *Pool) *Runtime {
	if host == nil {
		host = standalone{}
	}
	rt := &Runtime{Host: host, Pool: pool, fuel: PollInterval}
	rt.shared.MainThread = placeholderThread
	rt.shared.builtinMts = map[int]lua.LValue{int(lua.LTUserData): intMetatable}
	return rt
}

// placeholderThread fills MainThread, which the VM only compares with nil.
var placeholderThread = &lua.LState{}

type standalone struct{}

func (standalone) Poll(*lua.LState)                                {}
func (standalone) Block(_ *lua.LState, work func(context.Context)) { work(context.Background()) }
func (standalone) Now() time.Time                                  { return time.Now() }

// RuntimeOf returns the runtime that L runs in.
func RuntimeOf(L *lua.LState) *Runtime { return stateOf(L).rt }

// Registry returns the table behind debug.getregistry.
func (rt *Runtime) Registry() *lua.LTable {
	if rt.shared.Registry == nil {
		rt.shared.Registry = NewTable(0, 0)
	}
	return rt.shared.Registry
}

// Current returns the running thread, or nil.
func (rt *Runtime) Current() *Thread { return rt.current }

// Threads returns the threads that have started and are not yet closed.
func (rt *Runtime) Threads() []*Thread { return slices.Clone(rt.threads) }

// References visits the roots of the runtime.
func (rt *Runtime) References(visit func(lua.LValue)) {
	for _, t := range []*lua.LTable{rt.Globals, rt.shared.Registry} {
		if t != nil {
			visit(t)
		}
	}
	for kind := range lua.LTChannel + 1 {
		if mt, ok := rt.shared.builtinMts[int(kind)]; ok && kind != lua.LTUserData {
			visit(mt)
		}
	}
	for _, t := range rt.threads {
		// Any other thread lives only while something refers to it.
		if t.status == Running || t.status == Normal {
			visit(t)
		}
	}
	for _, l := range rt.locals {
		switch value := l.value.(type) {
		case lua.LValue:
			visit(value)
		case Referrer:
			value.References(visit)
		}
	}
	if host, ok := rt.Host.(Referrer); ok {
		host.References(visit)
	}
}

// Local returns the runtime's own *T, zero at first: the place for a module's state.
// If *T is a Referrer the sweep asks it, and if it is an io.Closer the runtime closes it.
func Local[T any](rt *Runtime) *T {
	key := reflect.TypeFor[T]()
	value, ok := rt.local(key).(*T)
	if !ok {
		value = new(T)
		rt.locals = append(rt.locals, local{key, value})
	}
	return value
}

func (rt *Runtime) local(key any) any {
	for _, l := range rt.locals {
		if l.key == key {
			return l.value
		}
	}
	return nil
}

// Close discards every thread and closes the locals, newest first. It runs no Lua code.
func (rt *Runtime) Close() {
	for len(rt.threads) > 0 {
		rt.threads[len(rt.threads)-1].Discard()
	}
	for _, l := range slices.Backward(rt.locals) {
		if closer, ok := l.value.(io.Closer); ok {
			_ = closer.Close() // nobody is left to tell
		}
	}
	rt.locals = nil
}

// Poll lets the host interrupt a library call. Call it every few thousand steps of a long loop.
func Poll(L *lua.LState) { stateOf(L).rt.Host.Poll(L) }

// Charge records that a library call allocated about that many bytes.
func Charge(L *lua.LState, bytes int) {
	rt := stateOf(L).rt
	rt.Charged += int64(bytes)
	if bytes > 64<<10 {
		rt.fuel, rt.untilPoll = 0, 0
	}
}

// Blocking runs work that may wait for long, such as a pipe or a child process.
// The service stays busy, but others go on. If the handler is interrupted, the
// context ends and Blocking raises without waiting, so work must not touch Lua values.
func Blocking(L *lua.LState, work func(context.Context)) { stateOf(L).rt.Host.Block(L, work) }
