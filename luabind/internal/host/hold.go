package host

import (
	lua "github.com/yuin/gopher-lua"

	"luanet/luabind/internal/lua/vm"
)

// What a debugger needs of a service.

// Hold keeps the service in mid-message, and runs each job in it, until one returns true. It also ends
// when release is closed, or the service is killed or interrupted. L is nil if no Lua code is running.
// The time counts toward no limit. Under a simulation the whole node waits, so its schedule stays as it is.
func (s *Service) Hold(L *lua.LState, jobs <-chan func() (goOn bool), release <-chan struct{}) {
	c := &s.control
	nudge := c.nudges()
	c.held.Store(true)
	defer func() {
		c.held.Store(false)
		s.polls.since = 0
	}()
	for goOn := false; !goOn && !s.ending() && !s.isInterrupted(); {
		s.runPeeks(L)
		s.worker.Share()
		select {
		case job := <-jobs:
			s.polls.since = 0
			goOn = job()
		case <-release:
			goOn = true
		case <-nudge:
		}
	}
}

func (s *Service) isInterrupted() bool {
	messages := s.Stats().Messages
	s.control.mu.Lock()
	defer s.control.mu.Unlock()
	return s.control.interrupted == messages
}

// Held is part of core.Holder.
func (h *handler) Held() bool { return h.control.held.Load() }

// Soon is Inspect without the wait. Any goroutine may call it.
func (s *Service) Soon(look func()) {
	s.Peek(func(*lua.LState) { look() })
	s.Post(func(s *Service) { s.runPeeks(nil) })
}

// FailedThread is for a listener of faults. It returns the task that raised, with its stack whole, or nil.
func (s *Service) FailedThread() *vm.Thread {
	if s.running == nil || s.running.thread.Status() != vm.Failed {
		return nil
	}
	return &s.running.thread
}
