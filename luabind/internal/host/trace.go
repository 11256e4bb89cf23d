package host

import (
	"fmt"
	"log/slog"

	lua "github.com/yuin/gopher-lua"

	"luanet/core"
	"luanet/luabind/internal/host/pack"
	"luanet/luabind/internal/lua/vm"
)

// traceState serves skynet.trace, which logs each step of a request across services.
type traceState struct {
	// expected has the tag of the next request from each source.
	expected map[core.Handle]string
	count    int
	timeouts bool
}

// TraceTag returns the running task's tag, or "".
func (s *Service) TraceTag() string {
	if s.running == nil {
		return ""
	}
	return s.running.traceTag()
}

func (t *task) traceTag() string {
	if t.notes == nil {
		return ""
	}
	tag, _ := t.notes.traceTag.(lua.LString)
	return string(tag)
}

func (s *Service) logTrace(tag, event string) {
	s.Logf(slog.LevelInfo, "<TRACE %s> %d %s", tag, s.node.Core.Uptime(), event)
}

func (s *Service) trace(t *task, event string) {
	if tag := t.traceTag(); tag != "" {
		s.logTrace(tag, event)
	}
}

func (s *Service) traceCall(L *lua.LState, to address) {
	if tag := s.TraceTag(); tag != "" {
		s.logTrace(tag, "call : "+Where(vm.ThreadOf(L)))
		s.send(L, to, core.NewMessage(s.handle, core.TypeTrace, 0, tag, len(tag)))
	}
}

func (s *Service) expectTrace(m *core.Message) {
	trace := &s.rarely().trace
	if trace.expected == nil {
		trace.expected = map[core.Handle]string{}
	}
	trace.expected[m.Source] = pack.Bytes(m.Payload, s.Pointers())
}

func (s *Service) traceRequest(t *task, p *protocol) {
	tag, expected := s.rare.trace.expected[t.duty.source]
	delete(s.rare.trace.expected, t.duty.source)
	switch flag := p.field("trace"); {
	case flag == lua.LFalse:
		t.note().traceTag = flag
	case expected:
		t.note().traceTag = lua.LString(tag)
		s.trace(t, "request")
	case flag != lua.LNil:
		s.beginTrace(t, "trace")
	}
}

func (s *Service) beginTrace(t *task, event string) {
	trace := &s.rarely().trace
	trace.count++
	t.note().traceTag = lua.LString(fmt.Sprintf("%s-%d", s.handle, trace.count))
	s.trace(t, event)
}

func skynetTrace(L *lua.LState) int {
	s, event := Of(L), "trace"
	if vm.Arg(L, 1) != lua.LNil {
		event += " " + vm.CheckString(L, 1)
	}
	if t := s.running; t != nil && t.note().traceTag != lua.LFalse {
		s.beginTrace(t, event)
	}
	return 0
}

func skynetTraceTag(L *lua.LState) int {
	if t := Of(L).running; t != nil && t.notes != nil && t.notes.traceTag != nil {
		return vm.Return(L, t.notes.traceTag)
	}
	return vm.Return(L, lua.LNil)
}

func skynetTraceLog(L *lua.LState) int {
	Of(L).logTrace(vm.CheckString(L, 1), vm.CheckString(L, 2))
	return 0
}

func skynetTraceProto(L *lua.LState) int {
	s := Of(L)
	s.rarely() // without which requests are not looked at
	vm.SetString(s.checkProtocol(L, 1).class, "trace", vm.Arg(L, 2))
	return 0
}

func skynetTraceTimeout(L *lua.LState) int {
	Of(L).rarely().trace.timeouts = lua.LVAsBool(vm.Arg(L, 1))
	return 0
}
