package vm

import (
	"context"
	"io"
	"slices"
	"time"

	lua "github.com/yuin/gopher-lua"
)

// pollInterval is the calls and backward jumps between two calls of Host.Poll: some microseconds.
// It bounds how long an interrupt or a woken service waits.
const pollInterval = 256

// busyPolls earn a service its fieldCache.
const busyPolls = 64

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
	state  lua.LState // first, so that RuntimeOf finds the rest
	window window

	// What the loop needs.
	stack   *stack // of the running thread
	fuel    int
	page    *numberPage
	unused  uint // numbers of the page
	fields  *fieldCache
	cursor  int // where Next last stood in a table's keys
	watched bool
	paused  bool // the running thread has stopped, and its frames are to be left as they are

	Host Host
	// Pool lends stacks and goroutines. The host may swap it while no thread runs.
	Pool    *Pool
	Globals *lua.LTable
	// HasWeakTables is set when a table may have become weak.
	HasWeakTables bool
	// Finalizable lists the objects given a metatable with __gc, oldest first, perhaps twice. Some places may be nil.
	Finalizable []lua.LValue
	// Instructions (fuel that was burnt) and Charged (bytes that were allocated) only rise. They pace the sweep.
	Instructions, Charged int64

	registry *lua.LTable
	// These metatables are shared by all values of a type.
	stringMetatable *lua.LTable
	typeMetatables  *[lua.LTChannel + 1]*lua.LTable

	show func(lua.LValue) // see BeginMarking
	mark tableFlags

	wantsCarrier bool // see NeedCarrier
	watchers     []*Watcher
	transfer     transfer

	current, following *Thread
	carrier            *carrier  // the one that is running, if any
	threads            []*Thread // those that hold a stack
	pinned             int       // calls in progress that may not suspend
	locals             []local
}

type local struct{ key, value any }

// NewRuntime returns a runtime with no globals; the standard library sets them.
// A nil host gives one that is never interrupted, for tools and tests.
func NewRuntime(host Host, pool *Pool) *Runtime {
	if host == nil {
		host = standalone{}
	}
	rt := &Runtime{Host: host, Pool: pool, fuel: pollInterval, fields: &noFields}
	rt.openWindow()
	return rt
}

type standalone struct{}

func (standalone) Poll(*lua.LState)                                {}
func (standalone) Block(_ *lua.LState, work func(context.Context)) { work(context.Background()) }
func (standalone) Now() time.Time                                  { return time.Now() }

// Registry returns the table behind debug.getregistry.
func (rt *Runtime) Registry() *lua.LTable {
	if rt.registry == nil {
		rt.registry = NewTable(0, 0)
	}
	return rt.registry
}

// Current returns the running thread, or nil.
func (rt *Runtime) Current() *Thread { return rt.current }

// Threads returns the threads that have started and are not yet closed.
func (rt *Runtime) Threads() []*Thread { return slices.Clone(rt.threads) }

// ThreadCount is len(rt.Threads()).
func (rt *Runtime) ThreadCount() int { return len(rt.threads) }

// References visits the roots of the runtime.
func (rt *Runtime) References(visit func(lua.LValue)) {
	tables := []*lua.LTable{rt.Globals, rt.registry, rt.stringMetatable}
	if rt.typeMetatables != nil {
		tables = append(tables, rt.typeMetatables[:]...)
	}
	for _, t := range tables {
		if t != nil {
			visit(t)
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
	for i := range rt.locals {
		if value, ok := rt.locals[i].value.(*T); ok {
			return value
		}
	}
	value := new(T)
	rt.locals = append(rt.locals, local{value: value})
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
	rt.EndMarking()
}

// poll is for the loop, when its fuel has run out. The top must be above the registers in use.
func (rt *Runtime) poll() {
	rt.fuel = pollInterval
	if rt.Instructions += pollInterval; rt.fields == &noFields && rt.Instructions >= busyPolls*pollInterval {
		rt.fields = &fieldCache{}
	}
	rt.Host.Poll(&rt.state)
}

// DropCaches makes the runtime let go of the values that it holds only for speed.
func (rt *Runtime) DropCaches() {
	if rt.fields != &noFields {
		*rt.fields = fieldCache{}
	}
}

// Poll lets the host interrupt a library call. Call it every few thousand steps of a long loop.
func Poll(L *lua.LState) { RuntimeOf(L).Host.Poll(L) }

// Charge records that a library call allocated about that many bytes.
func Charge(L *lua.LState, bytes int) {
	rt := RuntimeOf(L)
	rt.Charged += int64(bytes)
	if bytes > 64<<10 {
		rt.fuel = 0
	}
}

// Blocking runs work that may wait for long, such as a pipe or a child process.
// The service stays busy, but others go on. If the handler is interrupted, the
// context ends and Blocking raises without waiting, so work must not touch Lua values.
func Blocking(L *lua.LState, work func(context.Context)) { RuntimeOf(L).Host.Block(L, work) }
