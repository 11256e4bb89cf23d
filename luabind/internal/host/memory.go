package host

import (
	"log/slog"
	"sync/atomic"
	"time"

	lua "github.com/yuin/gopher-lua"

	"luanet/luabind/internal/lua/sweep"
	"luanet/luabind/internal/lua/vm"
)

const (
	megabyte           = 1 << 20
	firstMemoryWarning = 32 * megabyte
	// refreshPerByte is some twenty times the nanoseconds that a walk takes.
	refreshPerByte = 10
)

type memoryState struct {
	limit, warnedAt int64
	// refreshAt is when Glance may next ask for a walk, in nanoseconds of the wall clock.
	refreshAt   int64
	bytes       atomic.Int64
	countedAt   atomic.Int64 // the uptime at which bytes was last known to be right
	refused     bool         // the limit has raised an error before
	sweepPosted bool
}

func (s *Service) setMemoryLimit(bytes int64) {
	if s.launch.system || bytes == s.memory.limit {
		return
	}
	s.memory.limit = bytes
	s.meter.Watch(bytes)
}

func skynetMemLimit(L *lua.LState) int {
	Of(L).setMemoryLimit(max(int64(vm.CheckFloat(L, 1)), 0))
	return 0
}

func (s *Service) sweep(L *lua.LState) {
	defer s.sweepOnWhileIdle()
	if s.meter.Step(L) {
		s.checkMemory(L)
	}
}

// sweepOnWhileIdle puts the next slice behind the messages that wait. Only running code is refused memory.
func (s *Service) sweepOnWhileIdle() {
	if !s.meter.IsUnderWay() || s.memory.sweepPosted {
		return
	}
	s.memory.sweepPosted = s.post(func(s *Service) {
		if s.memory.sweepPosted = false; s.meter.IsUnderWay() {
			s.Do(func(L *lua.LState) {
				if s.meter.Step(L) {
					s.noteMemory(s.meter.Bytes())
				}
			})
			s.sweepOnWhileIdle()
			s.runReady()
		}
	})
}

// refreshMemory keeps the walks that onlookers cause to a few percent of the service's time.
func (s *Service) refreshMemory() {
	if now := time.Now().UnixNano(); s.meter != nil && now >= s.memory.refreshAt {
		if s.meter.Refresh() {
			s.noteMemory(s.meter.Bytes())
		}
		s.memory.refreshAt = now + s.meter.Bytes()*refreshPerByte
	}
}

// checkMemory follows each sweep.
func (s *Service) checkMemory(L *lua.LState) {
	m, bytes := &s.memory, s.meter.Bytes()
	s.noteMemory(bytes)
	for bytes > max(2*m.warnedAt, firstMemoryWarning) {
		if m.warnedAt = max(2*m.warnedAt, firstMemoryWarning); bytes <= 2*m.warnedAt {
			s.Logf(slog.LevelWarn, "Memory warning %.2f M in %s", float64(bytes)/megabyte, s.Name())
		}
	}
	if m.limit == 0 || s.meter.Least() <= m.limit || s.polls.releasing {
		return
	}
	// Code that catches the error and goes on growing would otherwise have no bound.
	if bytes > 2*m.limit && s.memory.refused {
		s.Logf(slog.LevelError, "killing %s: it holds %.2f M, over twice its memory limit", s.Name(), float64(bytes)/megabyte)
		s.node.Kill(s.handle)
		panic(errKilled)
	}
	s.memory.refused = true
	vm.Raise(L, "not enough memory: %s holds %.2f M, and its limit is %.2f M", s.Name(), float64(bytes)/megabyte, float64(m.limit)/megabyte)
}

// Memory returns the bytes that the service held when they were last counted. Any goroutine may call it.
func (s *Service) Memory() int64 { return s.memory.bytes.Load() }

// MeasureMemory counts the service's bytes now.
func (s *Service) MeasureMemory() int64 {
	bytes := sweep.Measure(s.rt)
	s.noteMemory(bytes)
	return bytes
}

func (s *Service) noteMemory(bytes int64) {
	s.memory.bytes.Store(bytes)
	s.memory.countedAt.Store(int64(s.node.Core.Uptime()))
}
