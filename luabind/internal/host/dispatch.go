package host

import (
	"fmt"
	"log/slog"
	"slices"

	lua "github.com/yuin/gopher-lua"

	"luanet/core"
	"luanet/luabind/internal/host/pack"
	"luanet/luabind/internal/lua/vm"
)

// dispatch runs the task that a message is for, and then those that have become ready.
func (s *Service) dispatch(m *core.Message) {
	if t := s.route(m); t != nil && !s.settle(t, t.thread.Run()) {
		s.forkAfterFault()
	}
	s.runReady()
}

// route returns the task that a message is for, set to run, or nil. Its caller runs it: after a switch
// of goroutines the processor mispredicts the return from each frame, so the fewer lie below, the better.
func (s *Service) route(m *core.Message) *task {
	switch m.Type() {
	case core.TypeResponse:
		return s.routeResponse(m)
	case core.TypeError:
		s.dispatchError(m)
		return nil
	}
	return s.routeRequest(m)
}

func (s *Service) routeResponse(m *core.Message) *task {
	t := s.sessions.find(m.Session)
	if t == nil {
		if !s.sessions.forget(m.Session) {
			s.unknownResponse(m)
		}
		return nil
	}
	t.input.Payload, t.input.Size = m.Payload, m.Size()
	if t.wait.kind == waitsForReply && t.wait.timer != nil {
		// The deadline and the reply share a session. Whichever comes second is dropped.
		t.input.timedOut = m.Source == 0
		if !s.node.Core.Cancel(t.wait.timer) {
			s.sessions.abandon(m.Session)
		}
	}
	s.endWait(t)
	s.prepare(t)
	return t
}

func (s *Service) forkAfterFault() {
	for !s.forks.empty() && !s.ending() {
		if t := s.forks.pop(); t.thread.Status() != vm.Finished && s.resume(t) {
			return
		}
	}
}

func (s *Service) dispatchError(m *core.Message) {
	failure, explained := m.Payload.(*core.Failure)
	if m.Session == 0 {
		s.peerGone(m.Source)
	} else if t := s.sessions.find(m.Session); t == nil {
		s.sessions.forget(m.Session)
	} else if t.wait.kind == waitsForReply {
		if !explained {
			failure = &core.Failure{Reason: "answered with an error"}
		}
		if t.wait.timer != nil && !s.node.Core.Cancel(t.wait.timer) {
			s.sessions.abandon(m.Session)
		}
		s.endWait(t)
		t.input.Failure = failure
		s.failed.push(t)
	}
	if p := s.protocolOf(core.TypeError); p != nil && p.field("dispatch") != lua.LNil {
		s.Fork(p.field("dispatch"), vm.Integer(int64(m.Session)), vm.Integer(int64(m.Source)))
	}
}

// peerGone fails the calls to a service, and drops the responses that are held for it.
func (s *Service) peerGone(peer core.Handle) {
	for _, r := range slices.Clone(s.responses) {
		if r.duty.source == peer {
			s.dropResponse(r)
		}
	}
	s.failCalls(func(t *task) bool { return t.wait.callee == peer && peer != 0 })
}

func (s *Service) failCalls(matches func(t *task) bool) {
	for _, t := range slices.Collect(s.sessions.all()) {
		if t.wait.kind == waitsForReply && matches(t) {
			s.cancelWait(t)
			t.input.Failure = &core.Failure{Reason: "is gone"}
			s.failed.push(t)
		}
	}
}

func (s *Service) routeRequest(m *core.Message) *task {
	if s.rare != nil && s.holds(m) {
		return nil
	}
	if s.heardAt != 0 && m.Type() != core.TypeDebug {
		s.heardAt = 1 + s.worker.BeganTick()
	}
	p := s.protocolOf(m.Type())
	if p == nil {
		if m.Type() == core.TypeTrace {
			s.expectTrace(m)
		} else {
			s.unknownRequest(m, vm.Integer(int64(m.Type())))
		}
		return nil
	}
	if p.intercept != nil && p.intercept(m) {
		return nil
	}
	body := p.field("dispatch")
	if body == lua.LNil {
		s.unknownRequest(m, lua.LString(p.name))
		return nil
	}
	t := s.newTask(body)
	t.duty = duty{source: m.Source, session: m.Session, handler: true, open: true}
	if !s.node.On.Reply.Empty() && m.Session != 0 {
		t.duty.asked = s.askedAt(m.Payload)
	}
	if s.rare != nil {
		s.traceRequest(t, p)
	}
	L := t.thread.Stack()
	// Values cannot fail to unpack, so they need no Go frame below the handler.
	if values, ok := m.Payload.(*pack.Values); ok && p.unpacksValues() {
		vm.Return(L, body, vm.BoxInteger(L, int64(m.Session)), vm.BoxInteger(L, int64(m.Source)))
		values.Push(L)
		s.spares.values.put(values)
	} else {
		t.protocol, t.input = p, Reply{Payload: m.Payload, Size: m.Size()}
		L.Push(startWithInput)
	}
	s.running, s.polls.since = t, 0
	return t
}

// startWithInput calls a task's body with its input: as a handler, or as the receiver of a reply.
var startWithInput = vm.Operator("dispatch", func(L *lua.LState) int {
	s := Of(L)
	t := s.running
	input := t.takeInput()
	L.Push(t.body)
	switch {
	case t.duty.handler:
		vm.Return(L, vm.BoxInteger(L, int64(t.duty.session)), vm.BoxInteger(L, int64(t.duty.source)))
	case input.Failure != nil:
		vm.Return(L, lua.LFalse, lua.LString(input.Failure.Reason))
	default:
		L.Push(lua.LTrue)
	}
	if input.Failure == nil {
		s.unpackFor(L, t.protocol, input)
	}
	return vm.CallThen(L, L.GetTop()-1, func(*lua.LState) int { return 0 })
})

func (s *Service) unknownRequest(m *core.Message, kind lua.LValue) {
	switch {
	case m.Session != 0:
		call := duty{source: m.Source, session: m.Session, open: true}
		s.failDuty(&call, &core.Failure{Reason: fmt.Sprintf("has no handler for protocol '%s'", kind)})
	case s.rare != nil && s.rare.unknownRequest != nil:
		s.callWithPair(s.rare.unknownRequest, m, kind)
	default:
		s.reportFault(&Fault{Text: fmt.Sprintf("Unknown request (%s) from %s: no handler was set with skynet.dispatch", kind, m.Source)})
	}
}

func (s *Service) unknownResponse(m *core.Message) {
	if s.rare != nil && s.rare.unknownResponse != nil {
		s.callWithPair(s.rare.unknownResponse, m)
	} else {
		s.Logf(slog.LevelError, "Unknown session : %d from %s", m.Session, m.Source)
	}
}

func (s *Service) callWithPair(fn lua.LValue, m *core.Message, more ...lua.LValue) {
	s.Do(func(L *lua.LState) {
		vm.Return(L, fn, vm.Integer(int64(m.Session)), vm.Integer(int64(m.Source)))
		pack.PushPair(L, m.Payload, m.Size())
		vm.Return(L, more...)
		vm.Call(L, L.GetTop()-1, 0)
	})
}

// swapFallback makes skynet.dispatch_unknown_request or _response.
func swapFallback(slot func(*rareState) *lua.LValue) lua.LGFunction {
	return func(L *lua.LState) int {
		fallback := slot(Of(L).rarely())
		previous := *fallback
		if previous == nil {
			previous = defaultFallback
		}
		*fallback = checkCallable(L, 1)
		return vm.Return(L, previous)
	}
}

var defaultFallback = vm.Function("unknown", func(L *lua.LState) int {
	return vm.Raise(L, "Unknown session : %d from %s", vm.CheckInteger(L, 1), core.Handle(vm.CheckInteger(L, 2)))
})
