package host

import (
	lua "github.com/yuin/gopher-lua"

	"luanet/core"
	"luanet/luabind/internal/host/pack"
	"luanet/luabind/internal/lua/vm"
)

// takeDuty uses up the running task's duty to reply.
func (s *Service) takeDuty(L *lua.LState) duty {
	t := s.running
	if t == nil || !t.duty.open {
		vm.Raise(L, "No session: this task has replied already, or serves no message")
	}
	if t.notes != nil {
		s.trace(t, "response")
	}
	t.duty.open = false
	return t.duty
}

func (s *Service) reply(to duty, payload any, size int) bool {
	if to.asked != 0 {
		s.timeReply(to.asked)
	}
	m := core.NewMessage(s.handle, core.TypeResponse, to.session, payload, size)
	return to.session != 0 && s.worker.Send(to.source, &m) == nil
}

// failDuty tells the caller, if one waits, and reports whether it was told.
func (s *Service) failDuty(d *duty, failure *core.Failure) bool {
	owed := d.owed()
	if d.open = false; !owed {
		return false
	}
	if d.asked != 0 {
		s.timeReply(d.asked)
	}
	failure.Callee = s.String()
	m := core.NewMessage(s.handle, core.TypeError, d.session, failure, 0)
	return s.worker.Send(d.source, &m) == nil
}

func skynetRet(L *lua.LState) int {
	s := Of(L)
	payload, size := any(""), 0
	if lua.LVAsBool(vm.Arg(L, 1)) {
		payload, size = checkPayload(L, 1)
	}
	return vm.Return(L, lua.LBool(s.reply(s.takeDuty(L), payload, size)))
}

func skynetRetPack(L *lua.LState) int {
	s := Of(L)
	payload, size := s.PackArgs(L, 1)
	return vm.Return(L, lua.LBool(s.reply(s.takeDuty(L), payload, size)))
}

func skynetIgnoreRet(L *lua.LState) int {
	if t := Of(L).running; t != nil {
		t.duty.open = false
	}
	return 0
}

func skynetContext(L *lua.LState) int {
	t := Of(L).running
	if t == nil || !t.duty.handler {
		return vm.Return(L, lua.LNil, lua.LNil)
	}
	session := lua.LNil
	if t.duty.open {
		session = vm.Integer(int64(t.duty.session))
	}
	return vm.Return(L, session, vm.Integer(int64(t.duty.source)))
}

// A response is a duty that skynet.response has taken from its task.
type response struct {
	duty  duty
	index int // in Service.responses, while the duty is open
	used  bool
}

func (s *Service) dropResponse(r *response) {
	last := len(s.responses) - 1
	moved := s.responses[last]
	s.responses[r.index], moved.index = moved, r.index
	s.responses[last], s.responses = nil, s.responses[:last]
	r.duty.open = false
}

var noResponse = vm.Function("response", func(*lua.LState) int { return 0 })

func skynetResponse(L *lua.LState) int {
	s, packer := Of(L), lua.LValue(pack.Pack)
	if lua.LVAsBool(vm.Arg(L, 1)) {
		packer = checkCallable(L, 1)
	}
	r := &response{duty: s.takeDuty(L), index: len(s.responses)}
	if r.duty.session == 0 {
		return vm.Return(L, noResponse)
	}
	r.duty.open = true
	s.responses, s.running.note().response = append(s.responses, r), r
	return vm.Return(L, vm.Closure("response", func(L *lua.LState) int {
		return vm.Return(L, lua.LBool(s.respond(L, r, packer)))
	}, packer))
}

// respond takes (true, results...), (false, reason) or "TEST".
func (s *Service) respond(L *lua.LState, r *response, packer lua.LValue) bool {
	if vm.Arg(L, 1) == lua.LString("TEST") {
		return r.duty.open
	}
	if r.used {
		vm.Raise(L, "Can't response more than once")
	}
	var payload any
	size, succeeded := 0, lua.LVAsBool(vm.Arg(L, 1))
	if succeeded && r.duty.open {
		payload, size = s.packWith(L, packer, 2)
	}
	r.used = true
	to := r.duty
	if !to.open {
		return false
	}
	s.dropResponse(r)
	if succeeded {
		return s.reply(to, payload, size)
	}
	failure := &core.Failure{Reason: "refused the call"}
	if reason, ok := vm.Arg(L, 2).(lua.LString); ok {
		failure.Reason = "failed: " + string(reason)
	}
	return s.failDuty(&to, failure)
}
