package host

import (
	"context"
	"fmt"
	"log/slog"
	"time"

	lua "github.com/yuin/gopher-lua"

	"luanet/luabind/internal/lua/vm"
)

// releaseLimit bounds the __close and __gc functions of a service that has ended, which nobody can interrupt.
const releaseLimit = 2 * time.Second

// pollState lasts for one message.
type pollState struct {
	seen, releasing bool
	// since is how far into the message the running task was first polled, or zero.
	since time.Duration
	chain chainWatch
}

// Poll is part of vm.Host.
func (s *Service) Poll(L *lua.LState) {
	if s.control.pending.Load() {
		s.obey(L)
	}
	if s.polls.chain.cut {
		s.polls.chain.cut = false
		panic(fatal(L, "interrupted: tasks kept forking or waking one another, and let no message in"))
	}
	// The first poll may fall anywhere in a short handler, whose receiver this worker should keep.
	if s.polls.seen {
		s.checkLimit(L, s.worker.Pause())
	}
	s.polls.seen = true
	s.waiting.Store(int64(s.sessions.count))
	s.sample(L)
	if s.meter.Due() {
		s.sweep(L)
	}
}

// Afford makes a service a vm.Limiter.
func (s *Service) Afford(L *lua.LState, bytes int) {
	if limit := s.memory.limit; limit > 0 && int64(bytes) > limit && !s.polls.releasing {
		vm.Raise(L, "not enough memory: %s needs %.2f M for one result, and its limit is %.2f M", s.Name(), float64(bytes)/megabyte, float64(limit)/megabyte)
	}
}

func fatal(L *lua.LState, text string) *vm.Error {
	frame := vm.ThreadOf(L).Frame(0)
	for frame != nil && frame.Fn.IsG {
		frame = frame.Caller()
	}
	return &vm.Error{Value: lua.LString(frame.Where() + text), Fatal: true}
}

func (s *Service) obey(L *lua.LState) {
	c := &s.control
	c.pending.Store(false)
	s.runPeeks(L)
	if c.killed.Load() && !s.polls.releasing {
		c.pending.Store(true)
		panic(errKilled)
	}
	c.mu.Lock()
	interrupted := c.interrupted
	c.interrupted = 0
	c.mu.Unlock()
	if interrupted != 0 && interrupted == s.Stats().Messages {
		s.watchChain()
		panic(fatal(L, "interrupted"))
	}
}

func (s *Service) handlerLimit() time.Duration {
	if s.polls.releasing {
		return releaseLimit
	}
	return s.node.options.HandlerLimit
}

func (s *Service) checkLimit(L *lua.LState, elapsed time.Duration) {
	if s.polls.since == 0 {
		s.polls.since = elapsed
	}
	if limit := s.handlerLimit(); limit > 0 && elapsed > limit {
		if s.watchChain(); elapsed-s.polls.since > limit {
			s.exceedLimit(L)
		}
	}
}

func (s *Service) exceedLimit(L *lua.LState) {
	s.polls.since = 0
	panic(fatal(L, fmt.Sprintf("interrupted: ran for longer than the handler limit of %s", s.handlerLimit())))
}

// Block is part of vm.Host.
func (s *Service) Block(L *lua.LState, work func(context.Context)) {
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	done := make(chan any, 1)
	go func() {
		defer func() { done <- recover() }()
		work(ctx)
	}()
	var overdue <-chan time.Time
	if limit := s.handlerLimit(); limit > 0 {
		elapsed := s.worker.Pause()
		s.checkLimit(L, elapsed)
		overdue = time.After(limit - (elapsed - s.polls.since))
	}
	nudge := s.control.nudges()
	for finished := false; !finished; {
		if s.control.pending.Load() {
			s.obey(L)
		}
		var cause any
		late := false
		s.worker.Block(func() {
			select {
			case cause = <-done:
				finished = true
			case <-overdue:
				late = true
			case <-nudge:
			}
		})
		if cause != nil {
			panic(cause)
		} else if late {
			s.exceedLimit(L)
		}
	}
	s.sample(L)
}

func (c *control) nudges() <-chan struct{} {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.nudge == nil {
		c.nudge = make(chan struct{}, 1)
	}
	return c.nudge
}

// stalled runs on the monitor's goroutine.
func (s *Service) stalled() {
	s.control.endless.Store(true)
	s.Peek(func(L *lua.LState) {
		if L != nil {
			s.Logf(slog.LevelWarn, "%s is still running here, %s", s.Name(), vm.ThreadOf(L).Traceback(0))
		}
	})
}
