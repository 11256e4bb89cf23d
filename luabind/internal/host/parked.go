package host

import (
	"log/slog"
	"slices"
	"time"

	lua "github.com/yuin/gopher-lua"

	"luanet/core"
	"luanet/luabind/internal/host/stopping"
	"luanet/luabind/internal/lua/vm"
)

// waitsParked is skynet.wait. Unlike waitsForWakeup, nothing says that the wakeup will come.
const waitsParked = waitsForReply + 1

// longWait is a sleep that counts as parked, and the grace while a task of the service waits for an answer.
const longWait = 5 * time.Second

// A parking is a task or a response that an orderly stop has found waiting.
type parking struct {
	session int32 // of the wait, so that a task that ran meanwhile begins anew
	since   time.Time
}

func skynetWait(L *lua.LState) int { return Of(L).waitThenReturn(L, waitsParked) }

func (s *Service) isParked(t *task) bool {
	if t.wait.kind != waitsForTimer {
		return t.wait.kind == waitsParked
	}
	// A long poll with a time limit is a sleep.
	_, ownToken := t.wait.token.(*vm.Thread)
	return !ownToken || s.node.Core.Remaining(t.wait.timer) > longWait
}

// awaitsAnswer reports whether a task waits for a call or a connection, after which it may wake others.
func (s *Service) awaitsAnswer() bool {
	for t := range s.sessions.all() {
		callee := s.node.LuaService(t.wait.callee)
		mayBeParked := callee != nil && callee.standing.parks.Load()
		if t.wait.kind == waitsForReply && !mayBeParked || t.wait.kind == waitsForWakeup {
			return true
		}
	}
	return false
}

// FailParked spares the launcher, whose responses wait for services that are starting.
func (h *handler) FailParked() {
	if s := (*Service)(h); !s.launch.system || s.Name() != "launcher" {
		s.Post((*Service).failParked)
	}
}

func (s *Service) failParked() {
	s.standing.parks.Store(len(s.responses) > 0 || slices.ContainsFunc(s.requestsInProgress(), s.isParked))
	if s.sessions.count == 0 && len(s.responses) == 0 {
		return
	}
	grace := stopping.Grace
	if s.awaitsAnswer() {
		grace = longWait
	}
	stop, now := &s.rarely().stop, time.Now()
	earlier := stop.parked
	stop.parked = map[any]parking{}
	requests := s.requestsInProgress()
	// The parked ones may be queued behind one that is at work. A call proves less: it may be parked itself.
	if slices.ContainsFunc(requests, func(t *task) bool { return !s.isParked(t) && s.node.LuaService(t.wait.callee) == nil }) {
		return
	}
	// Likewise while the queue moves.
	if len(requests) < stop.inProgress {
		earlier = nil
	}
	stop.inProgress = len(requests)
	overdue := func(key any, session int32) bool {
		found, known := earlier[key]
		if !known || found.session != session {
			found = parking{session, now}
		}
		stop.parked[key] = found
		return now.Sub(found.since) >= grace
	}
	failed := 0
	fail := func(d duty) {
		failed++
		s.failDuty(&d, &core.Failure{Reason: "gave up the request, which only waited while the node was stopping"})
	}
	for _, t := range requests {
		if s.isParked(t) && overdue(t, t.wait.session) {
			fail(t.duty)
			// The task stays, since a hook may yet wake it. Its reply then goes nowhere.
			t.duty.session, t.duty.handler = 0, false
		}
	}
	for _, r := range slices.Clone(s.responses) {
		if overdue(r, 0) {
			fail(r.duty)
			s.dropResponse(r)
		}
	}
	if failed > 0 {
		s.Logf(slog.LevelInfo, "the stop gave up %d requests that only waited in %s", failed, s.Name())
	}
}
