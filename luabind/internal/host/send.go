package host

import (
	"errors"
	"fmt"
	"time"

	lua "github.com/yuin/gopher-lua"

	"luanet/core"
	"luanet/luabind/internal/host/pack"
	"luanet/luabind/internal/lua/vm"
)

// send returns false if there is no such service, and raises if the message is refused.
func (s *Service) send(L *lua.LState, to address, m core.Message) bool {
	var err error
	if to.global == "" {
		err = s.worker.Send(to.handle, &m)
	} else {
		err = s.node.Core.SendGlobal(to.global, &m)
	}
	if err != nil && !errors.Is(err, core.ErrNoService) {
		vm.Raise(L, "cannot send to %s: %v", s.node.describe(to), err)
	}
	return err == nil
}

func (n *Node) describe(to address) string {
	if living := n.Core.Lookup(n.handleOf(to)); living != nil {
		return "service " + living.String()
	}
	if to.global != "" {
		return "service " + to.global
	}
	return "service " + to.handle.String()
}

func (s *Service) sendAndReport(L *lua.LState, to address, m core.Message) int {
	if !s.send(L, to, m) {
		return 0
	}
	return vm.Return(L, vm.BoxInteger(L, int64(m.Session)))
}

func skynetSend(L *lua.LState) int {
	s := Of(L)
	to, p := s.checkAddress(L, 1), s.checkProtocol(L, 2)
	payload, size := s.packFor(L, p, 3)
	return s.sendAndReport(L, to, core.NewMessage(s.handle, p.id, 0, payload, size))
}

func skynetRawSend(L *lua.LState) int {
	s := Of(L)
	to, p := s.checkAddress(L, 1), s.checkProtocol(L, 2)
	payload, size := checkPayload(L, 3)
	return s.sendAndReport(L, to, core.NewMessage(s.handle, p.id, 0, payload, size))
}

// skynetRedirect takes (address, source, protocol, session, msg, sz).
func skynetRedirect(L *lua.LState) int { return Of(L).redirect(L, Of(L).checkProtocol(L, 3).id) }

// coreRedirect is skynetRedirect for a type that need not be registered.
func coreRedirect(L *lua.LState) int { return Of(L).redirect(L, checkType(L, 3)) }

func (s *Service) redirect(L *lua.LState, kind core.Type) int {
	to, source := s.checkAddress(L, 1), core.Handle(vm.CheckInteger(L, 2))
	if source == 0 {
		source = s.handle
	}
	payload, size := checkPayload(L, 5)
	session := int32(vm.Opt(L, 4, vm.CheckInteger, 0))
	if vm.Arg(L, 4) == lua.LNil {
		session = s.sessions.next()
	}
	return s.sendAndReport(L, to, core.NewMessage(source, kind, session, payload, size))
}

func skynetGenID(L *lua.LState) int { return vm.Return(L, vm.Integer(int64(Of(L).sessions.next()))) }

// request sends a call, and makes t wait for the reply. A deadline of zero is none.
func (s *Service) request(L *lua.LState, t *task, to address, kind core.Type, payload any, size int, deadline int64) bool {
	if s.running != nil && s.running.notes != nil {
		s.traceCall(L, to)
	}
	if !s.node.On.Reply.Empty() {
		s.stampRequest(payload)
	}
	session := s.sessions.next()
	if !s.send(L, to, core.NewMessage(s.handle, kind, session, payload, size)) {
		return false
	}
	s.beginWait(t, waitsForReply, session)
	t.wait.callee, t.wait.global = to.handle, to.global
	if deadline > 0 {
		t.wait.timer = s.node.Core.After(deadline, s.handle, session)
	}
	return true
}

// beginCall reads an address at argument n, and leaves there the handle that a name stood for.
func (s *Service) beginCall(L *lua.LState, n int, kind core.Type, payload any, size int, deadline int64) {
	vm.CheckSuspend(L)
	to := s.checkAddress(L, n)
	if !s.request(L, s.running, to, kind, payload, size, deadline) {
		vm.Throw(lua.LString("call to invalid address " + describeAddress(L, vm.Arg(L, n))))
	}
	if to.global == "" {
		vm.Args(L)[n-1] = vm.BoxInteger(L, int64(to.handle))
	}
}

// endCall names the command at argument n+2 if the call has failed.
func (s *Service) endCall(L *lua.LState, n int, deadline int64) Reply {
	reply := s.running.takeInput()
	if reply.timedOut || reply.Failure != nil {
		s.raiseUnanswered(s.node.describe(s.checkAddress(L, n)), vm.Arg(L, n+2), reply, deadline)
	}
	return reply
}

func (s *Service) raiseUnanswered(callee string, command lua.LValue, reply Reply, deadline int64) {
	if reply.timedOut {
		vm.Throw(lua.LString(fmt.Sprintf("call timeout: %s%s did not reply within %s", callee, askedFor(command), time.Duration(deadline)*core.Tick)))
	}
	s.RaiseFailure(callee, command, reply.Failure)
}

// Call is Request for what stands for a skynet.call: call_timeout applies, and a failure
// raises, naming the callee and the command. The reply must have a source.
func (s *Service) Call(L *lua.LState, command lua.LValue, callee func() string, send func(session int32)) Reply {
	vm.CheckSuspend(L)
	session, deadline := s.sessions.next(), s.defaultDeadline()
	send(session)
	if s.beginWait(s.running, waitsForReply, session); deadline > 0 {
		s.running.wait.timer = s.node.Core.After(deadline, s.handle, session)
	}
	reply := s.suspend(L)
	if reply.timedOut || reply.Failure != nil {
		s.raiseUnanswered(callee(), command, reply, deadline)
	}
	return reply
}

// defaultDeadline spares the node's own services, whose calls last as long as a launch does.
func (s *Service) defaultDeadline() int64 {
	if s.launch.system {
		return 0
	}
	return int64((s.node.options.CallTimeout + core.Tick - 1) / core.Tick)
}

// callFunction makes skynet.call, or with a deadline as its first argument luanet.call_within.
func callFunction(takesDeadline bool) lua.LGFunction {
	terms := func(L *lua.LState) (n int, deadline int64) {
		if !takesDeadline {
			return 1, Of(L).defaultDeadline()
		}
		if deadline = vm.CheckInteger(L, 1); deadline <= 0 {
			vm.ArgError(L, 1, "the deadline must be at least 1 tick, got %d", deadline)
		}
		return 2, deadline
	}
	answered := func(L *lua.LState) int {
		s := Of(L)
		n, deadline := terms(L)
		p := s.checkProtocol(L, n+1)
		if p.unpacksValues() {
			return s.PushValues(L, s.endCall(L, n, deadline).Payload)
		}
		vm.NeedCarrier(L)
		return s.unpackFor(L, p, s.endCall(L, n, deadline))
	}
	return func(L *lua.LState) int {
		s := Of(L)
		n, deadline := terms(L)
		p := s.checkProtocol(L, n+1)
		payload, size := s.packFor(L, p, n+2)
		s.beginCall(L, n, p.id, payload, size, deadline)
		return vm.SuspendThen(L, answered)
	}
}

func skynetRawCall(L *lua.LState) int {
	s := Of(L)
	p := s.checkProtocol(L, 2)
	payload, size := checkPayload(L, 3)
	L.SetTop(2)
	s.beginCall(L, 1, p.id, payload, size, s.defaultDeadline())
	return vm.SuspendThen(L, func(L *lua.LState) int {
		reply := Of(L).endCall(L, 1, Of(L).defaultDeadline())
		return pack.PushPair(L, reply.Payload, reply.Size)
	})
}

// coreRequest(f, address, protocol, ...) sends a call without waiting. A new task
// later calls f(true, results...) or f(false, reason). It returns that task, or nil if there is no such service.
func coreRequest(L *lua.LState) int {
	s := Of(L)
	body, to, p := checkCallable(L, 1), s.checkAddress(L, 2), s.checkProtocol(L, 3)
	payload, size := s.packFor(L, p, 4)
	t := s.newTask(body)
	t.protocol = p
	if !s.request(L, t, to, p.id, payload, size, 0) {
		return vm.Return(L, lua.LNil)
	}
	return returnThread(L, t)
}

// coreTimer returns the session of a response that comes after so many ticks.
func coreTimer(L *lua.LState) int {
	s := Of(L)
	session := s.sessions.next()
	s.node.Core.After(vm.CheckInteger(L, 1), s.handle, session)
	return vm.Return(L, vm.Integer(int64(session)))
}

func skynetTerm(L *lua.LState) int {
	s := Of(L)
	s.peerGone(CheckHandle(L, 1))
	if name := s.checkAddress(L, 1).global; name != "" {
		s.failCalls(func(t *task) bool { return t.wait.global == name })
	}
	return 0
}
