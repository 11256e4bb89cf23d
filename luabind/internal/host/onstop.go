package host

import (
	"context"
	"slices"
	"strings"

	lua "github.com/yuin/gopher-lua"

	"luanet/luabind/internal/host/stopping"
	"luanet/luabind/internal/lua/vm"
)

// maxBusyReported keeps the report of a stop that failed short.
const maxBusyReported = 5

// stopState is one service's part in an orderly stop.
type stopState struct {
	hooks []lua.LValue
	begun bool
	// requests were in progress when the stop began. Later ones cannot hold it up.
	requests []*task
	hook     *task // the one that is running
}

func luanetOnStop(L *lua.LState) int {
	stop := &Of(L).rarely().stop
	stop.hooks = append(stop.hooks, checkCallable(L, 1))
	return 0
}

var _ stopping.Service = (*handler)(nil)

func (h *handler) StopInOrder() { (*Service)(h).Post((*Service).beginStop) }

func (h *handler) IsSystem() bool { return h.launch.system }

func (h *handler) DescribeBusy(ctx context.Context) (report string) {
	(*Service)(h).Inspect(ctx, func(s *Service) { report = s.describeBusy() })
	return report
}

func (h *handler) Break() {
	h.control.killed.Store(true)
	h.control.signal()
}

func (s *Service) beginStop() {
	stop := &s.rarely().stop
	stop.begun, s.intercepts = true, true
	for t := range s.sessions.all() {
		if t.inProgress() {
			t.thread.Escape() // or it could be used again for another message
			stop.requests = append(stop.requests, t)
		}
	}
}

// holdsUpStop is false for a request that is parked for a caller that has gone, such as a long poll.
func (s *Service) holdsUpStop(t *task) bool {
	node := s.node.Core
	orphaned := t.duty.owed() && !node.IsRemote(t.duty.source) && node.Lookup(t.duty.source) == nil
	return t.inProgress() && (!orphaned || t.wait.kind != waitsForWakeup)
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
	if s.rare == nil || !s.rare.stop.begun {
		return
	}
	stop := &s.rare.stop
	for len(stop.requests) > 0 && !stop.requests[0].inProgress() {
		stop.requests = stop.requests[1:]
	}
	if slices.ContainsFunc(stop.requests, s.holdsUpStop) {
		return
	}
	for stop.requests = nil; stop.hook == nil && !s.ending(); {
		if len(stop.hooks) == 0 {
			s.exit()
			return
		}
		stop.hook, stop.hooks = s.fork(stop.hooks[0], nil), stop.hooks[1:]
		stop.hook.note().ended = func() { stop.hook = nil }
		s.runReady()
	}
}

// inStopHook is true where an exit ends only the hook, so that the rest still run.
func (s *Service) inStopHook() bool {
	return s.rare != nil && s.running != nil && s.running == s.rare.stop.hook
}

func (s *Service) describeBusy() string {
	var report strings.Builder
	if thread := s.rt.Current(); thread != nil {
		report.WriteString("\nit is running, " + thread.Traceback(0))
	}
	stop := &s.rarely().stop
	if stop.hook != nil && stop.hook != s.running {
		report.WriteString("\nan on_stop function waits, " + stop.hook.traceback())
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

func coreAbort(L *lua.LState) int {
	Of(L).node.Stopping.Abort(int(vm.Opt(L, 1, vm.CheckInteger, 0)), nil)
	return 0
}
