package host

import (
	"context"
	"slices"
	"strings"
	"sync/atomic"

	lua "github.com/yuin/gopher-lua"

	"luanet/core"
	"luanet/luabind/internal/host/stopping"
	"luanet/luabind/internal/lua/vm"
)

// maxBusyReported keeps the report of a stop that failed short.
const maxBusyReported = 5

// A hookList runs one hook at a time, in the order that they were given.
type hookList struct {
	hooks   []lua.LValue
	next    int
	running *task
	cause   *vm.Error // what the running one has raised
}

// stopState is one service's part in an orderly stop.
type stopState struct {
	drain, hooks hookList
	// farewells run as the stop ends the service.
	farewells []lua.LValue
	// begun is set once it has been asked to settle, and the next two while it is to go further.
	begun, runsHooks, exits bool
	// requests were in progress when it was last asked. Later ones cannot hold it up.
	requests []*task
	askers   []func()
	// parked, and the count of requests in progress, are as failParked last found them.
	parked     map[any]parking
	inProgress int
}

func (stop *stopState) references() []lua.LValue {
	return slices.Concat(stop.drain.hooks, stop.hooks.hooks, stop.farewells)
}

func luanetOnStop(L *lua.LState) int {
	s := Of(L)
	list := &s.rarely().stop.hooks
	list.hooks = append(list.hooks, checkCallable(L, 1))
	s.standing.stopHooks.Add(1)
	s.node.Stopping.Changed()
	return 0
}

func luanetOnDrain(L *lua.LState) int {
	s := Of(L)
	list := &s.rarely().stop.drain
	list.hooks = append(list.hooks, checkCallable(L, 1))
	if s.standing.drainHooks.Add(1); s.node.Stopping.Begun() {
		(*handler)(s).Drain()
	}
	return 0
}

// coreOnFarewell(f) calls f, which must not suspend, when an orderly stop ends the service.
func coreOnFarewell(L *lua.LState) int {
	stop := &Of(L).rarely().stop
	stop.farewells = append(stop.farewells, checkCallable(L, 1))
	return 0
}

var _ stopping.Service = (*handler)(nil)

func (h *handler) IsSystem() bool { return h.launch.system }

func (h *handler) Drain() {
	if h.standing.drainHooks.Load() > 0 && h.standing.draining.CompareAndSwap(false, true) {
		h.node.Stopping.Hooks.Draining.Add(1)
		if !(*Service)(h).Post((*Service).continueDrain) {
			(*Service)(h).endDrain()
		}
	}
}

func (s *Service) continueDrain() {
	list := &s.rare.stop.drain
	if list.next == len(list.hooks) {
		s.endDrain()
	} else if !s.ending() {
		s.forkHook(list, &s.standing.drainHooks, s.continueDrain)
	}
}

func (s *Service) endDrain() {
	if s.standing.draining.Swap(false) {
		s.node.Stopping.Hooks.Draining.Add(-1)
	}
}

// forkHook starts a list's next hook, and counts what becomes of it.
func (s *Service) forkHook(list *hookList, unfinished *atomic.Int32, ended func()) {
	counts, t := &s.node.Stopping.Hooks, s.fork(list.hooks[list.next], nil)
	if !s.node.Stopping.Begun() {
		counts = new(stopping.HookCounts) // one that departs earlier is no part of the stop's tally
	}
	list.running, list.cause = t, nil
	list.next++
	t.note().ended = func() {
		switch list.cause {
		case nil, errExited:
			counts.Returned.Add(1)
		case errKilled:
			counts.Lost.Add(1)
		default:
			counts.Raised.Add(1)
		}
		list.running = nil
		unfinished.Add(-1)
		ended()
	}
}

// noteHookError is told of each task that raises.
func (s *Service) noteHookError(t *task, err *vm.Error) {
	if s.rare == nil {
		return
	}
	for _, list := range [...]*hookList{&s.rare.stop.drain, &s.rare.stop.hooks} {
		if list.running == t {
			list.cause = err
		}
	}
}

func (h *handler) Settle(done func()) { h.ask(done, false, false) }

func (h *handler) RunHooks(done func()) { h.ask(done, true, false) }

func (h *handler) StopInOrder() { h.ask(func() {}, true, true) }

func (h *handler) ask(done func(), runsHooks, exits bool) {
	(*Service)(h).Post(func(s *Service) {
		stop := &s.rarely().stop
		stop.begun, s.intercepts = true, true
		stop.runsHooks, stop.exits = stop.runsHooks || runsHooks, stop.exits || exits
		stop.askers, stop.requests = append(stop.askers, done), s.requestsInProgress()
	})
}

func (s *Service) requestsInProgress() (requests []*task) {
	for t := range s.sessions.all() {
		if s.holdsUpStop(t) {
			t.thread.Escape() // or it could be used again for another message
			requests = append(requests, t)
		}
	}
	return requests
}

func (h *handler) Settled() bool {
	stats := (*Service)(h).Stats()
	return stats.Queued == 0 && stats.Messages == h.standing.settledAt.Load()
}

func (h *handler) DescribeBusy(ctx context.Context) (report string) {
	(*Service)(h).Inspect(ctx, func(s *Service) { report = s.describeBusy() })
	return report
}

func (h *handler) Break() {
	h.control.killed.Store(true)
	h.control.signal()
}

// holdsUpStop is false for a request that is parked for a caller that has gone, such as a long poll.
func (s *Service) holdsUpStop(t *task) bool {
	node := s.node.Core
	orphaned := t.duty.owed() && !node.IsRemote(t.duty.source) && node.Lookup(t.duty.source) == nil
	return t.inProgress() && (!orphaned || t.wait.kind != waitsParked)
}

// inProgress is false for a handler that has replied and then only sleeps or waits: that is a loop.
func (t *task) inProgress() bool {
	if !t.duty.handler || t.wait.kind == waitsForInput || t.wait.kind == notWaiting {
		return false
	}
	return t.duty.open || t.wait.kind == waitsForReply
}

// continueStop follows each message of a service that may be stopping.
func (s *Service) continueStop() {
	if s.launch.ward != nil {
		s.tellQuiet()
	}
	if s.rare == nil || !s.rare.stop.begun {
		return
	}
	s.noteServing()
	stop := &s.rare.stop
	for len(stop.requests) > 0 && !stop.requests[0].inProgress() {
		stop.requests = stop.requests[1:]
	}
	if len(stop.askers) == 0 || slices.ContainsFunc(stop.requests, s.holdsUpStop) {
		return
	}
	if stop.requests = nil; stop.runsHooks && !s.runStopHooks() || s.ending() {
		return
	}
	if stop.exits {
		if !s.mayExit() {
			return
		}
		for _, farewell := range stop.farewells {
			s.Do(func(L *lua.LState) { vm.Apply(L, farewell) })
		}
		s.tellFarewell()
		s.exit()
		return
	}
	if s.requestsInProgress() == nil {
		s.standing.settledAt.Store(s.Stats().Messages)
	}
	for _, done := range stop.askers {
		done()
	}
	stop.askers, stop.runsHooks = nil, false
}

// runStopHooks reports whether all have finished.
func (s *Service) runStopHooks() bool {
	list, stopping := &s.rare.stop.hooks, &s.node.Stopping.Hooks.Stopping
	for list.running == nil && !s.ending() {
		if list.next == len(list.hooks) {
			s.standing.finished.Store(int32(list.next))
			return true
		}
		stopping.Add(1)
		s.standing.saving.Store(true)
		s.forkHook(list, &s.standing.stopHooks, func() { stopping.Add(-1) })
		s.runReady()
	}
	return false
}

// refusesAfterHooks keeps a service that has saved from acknowledging more. It lives on only for the hooks of others.
func (s *Service) refusesAfterHooks(m *core.Message) bool {
	switch m.Type() {
	case core.TypeResponse, core.TypeError, core.TypeSystem, core.TypeSocket, core.TypeDebug, core.TypeTrace:
		return false
	}
	if m.Marked() {
		return false // an entity saves once more as it ends
	}
	sender := s.node.LuaService(m.Source)
	if s.standing.finished.Load() == 0 || sender != nil && sender.standing.saving.Load() {
		return false
	}
	if m.IsRequest() {
		s.failDuty(&duty{source: m.Source, session: m.Session, open: true}, &core.Failure{Reason: "has stopped"})
	}
	return true
}

// abandonHooks is for a service that has ended. One that exits by itself has not failed to run its hooks.
func (s *Service) abandonHooks() {
	s.endDrain()
	counts := &s.node.Stopping.Hooks
	inHook := s.rare != nil && s.rare.stop.hooks.running != nil
	if inHook {
		counts.Stopping.Add(-1)
	}
	if inHook && s.node.Stopping.Begun() || !s.exited && s.node.Stopping.ShutOut() {
		counts.Lost.Add(int64(s.standing.stopHooks.Load()))
	}
}

// inStopHook is true where an exit ends only the hook, so that the rest still run.
func (s *Service) inStopHook() bool {
	return s.rare != nil && s.running != nil && s.running == s.rare.stop.hooks.running
}

// ShutsOutClients reports whether the running task must leave the input of clients unread: what it
// acknowledged now might come after the last save. A hook may read it, or wait for a task that does.
func (s *Service) ShutsOutClients() bool {
	if s.rare == nil || !s.rare.stop.begun || s.inStopHook() {
		return false
	}
	hook := s.rare.stop.hooks.running
	return hook == nil || hook.wait.kind != waitsParked || s.awaitsAnswer()
}

func (s *Service) describeBusy() string {
	var report strings.Builder
	if thread := s.rt.Current(); thread != nil {
		report.WriteString("\nit is running, " + thread.Traceback(0))
	}
	stop := &s.rarely().stop
	if hook := stop.hooks.running; hook != nil && hook != s.running {
		report.WriteString("\nan on_stop function waits, " + hook.traceback())
	}
	reported := 0
	for _, t := range stop.requests {
		if s.holdsUpStop(t) && reported < maxBusyReported {
			reported++
			report.WriteString("\na request waits, " + t.traceback())
		}
	}
	return report.String()
}

func (t *task) traceback() string {
	switch {
	case t.notes != nil && t.notes.origin != "" && t.thread.Status() == vm.Fresh:
		return t.notes.origin
	case t.thread.Status() == vm.Fresh:
		return "not started: function <" + definedAt(t.body) + ">"
	}
	text := t.thread.Innermost().Traceback(0)
	for thread := t.thread.Innermost().Parent(); thread != nil; thread = thread.Parent() {
		text += strings.TrimPrefix(thread.Traceback(0), "stack traceback:")
	}
	return text
}

func luanetStop(L *lua.LState) int {
	status := vm.Opt(L, 1, vm.CheckInteger, 0)
	if status < 0 || status > 255 {
		vm.ArgError(L, 1, "exit status %d is outside 0 to 255", status)
	}
	Of(L).node.Stopping.Stop(int(status))
	return 0
}

func luanetStopping(L *lua.LState) int { return vm.Return(L, lua.LBool(Of(L).node.Stopping.Begun())) }

func coreAbort(L *lua.LState) int {
	Of(L).node.Stopping.Abort(int(vm.Opt(L, 1, vm.CheckInteger, 0)), nil)
	return 0
}
