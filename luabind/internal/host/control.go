package host

import (
	"context"
	"sync"
	"sync/atomic"

	lua "github.com/yuin/gopher-lua"

	"luanet/core"
	"luanet/luabind/internal/lua/vm"
)

// An action is the payload of a message that runs Go code in a service.
type action func(s *Service)

// control is how other goroutines reach a service. Any goroutine may call the methods in this file.
type control struct {
	// pending tells Poll to look at the rest.
	pending atomic.Bool
	killed  atomic.Bool
	endless atomic.Bool
	held    atomic.Bool // see Hold
	// opening is held until the message that opens the service is in its mailbox.
	opening sync.Mutex

	mu sync.Mutex
	// interrupted is the count of the message to end, so that no later one is hit.
	interrupted uint64
	peeks       []func(L *lua.LState)
	nudge       chan struct{} // wakes a handler in Block
}

func (c *control) signal() {
	c.pending.Store(true)
	c.mu.Lock()
	defer c.mu.Unlock()
	select {
	case c.nudge <- struct{}{}:
	default:
	}
}

func (s *Service) post(do action) bool {
	m := core.NewMessage(0, core.TypeSystem, 0, do, 0)
	return s.node.Core.Send(s.handle, &m) == nil
}

// Post runs do in the service between two messages, and then the tasks that it made ready.
// It returns false if the service is gone. If it ends first, do never runs.
func (s *Service) Post(do func(s *Service)) bool {
	s.control.opening.Lock()
	defer s.control.opening.Unlock()
	return s.post(func(s *Service) {
		do(s)
		s.runReady()
		s.continueStop()
	})
}

// Peek calls look between two instructions, the next time that the service runs for
// some microseconds or blocks. An Inspect may call it sooner, with a nil state.
// look may read, but must neither run Lua code nor raise.
func (s *Service) Peek(look func(L *lua.LState)) {
	s.control.mu.Lock()
	s.control.peeks = append(s.control.peeks, look)
	s.control.mu.Unlock()
	s.control.signal()
}

// Inspect calls look in the service even if a handler is stuck, and waits for that.
// look may only read. The result is false if the service or ctx ends first.
func (s *Service) Inspect(ctx context.Context, look func(s *Service)) bool {
	var claimed atomic.Bool
	done := make(chan struct{})
	ctx, gone := context.WithCancel(ctx)
	defer gone()
	defer s.node.Core.Watch(s.handle, gone)()
	once := func() {
		if claimed.CompareAndSwap(false, true) {
			defer close(done)
			look(s)
		}
	}
	s.Peek(func(*lua.LState) { once() })
	s.Post(func(s *Service) { s.runPeeks(nil) })
	select {
	case <-done:
	case <-ctx.Done():
		if claimed.CompareAndSwap(false, true) {
			return false
		}
		<-done
	}
	return true
}

// runPeeks gives each look a nil state when no Lua code is running.
func (s *Service) runPeeks(L *lua.LState) {
	s.control.mu.Lock()
	peeks := s.control.peeks
	s.control.peeks = nil
	s.control.mu.Unlock()
	for _, look := range peeks {
		look(L)
	}
}

// Interrupt ends the running handler with an error, and reports whether one was running.
func (s *Service) Interrupt() bool {
	stats := s.Stats()
	if stats.Running {
		s.control.mu.Lock()
		s.control.interrupted = stats.Messages
		s.control.mu.Unlock()
		s.control.signal()
	}
	return stats.Running
}

func luanetInterrupt(L *lua.LState) int {
	s := Of(L)
	target := s.node.LuaService(CheckHandle(L, 1))
	if target == s {
		panic(fatal(L, "interrupted"))
	}
	return vm.Return(L, lua.LBool(target != nil && target.Interrupt()))
}
