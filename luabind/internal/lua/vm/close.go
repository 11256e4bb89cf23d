package vm

import lua "github.com/yuin/gopher-lua"

// toClose is a live <close> variable.
type toClose struct {
	value    lua.LValue
	register int // counted from the bottom of the stack
}

// pushClose takes the newest variable off the list and pushes the call that closes it.
func (s *state) pushClose(cause lua.LValue) {
	last := len(s.closing) - 1
	value := s.closing[last].value
	s.closing[last], s.closing = toClose{}, s.closing[:last]
	Return(s.lua(), Metafield(s.lua(), value, "__close"), value, cause)
}

// callerRegister turns the first argument, a register of the calling function, into a stack position.
func callerRegister(L *lua.LState) int {
	return stateOf(L).currentFrame.Parent.LocalBase + int(L.Get(1).(lua.LNumber))
}

// OpMarkClose(register, name) declares that register of its caller a <close> variable.
var OpMarkClose = Operator("markclose", func(L *lua.LState) int {
	s, register := stateOf(L), callerRegister(L)
	if value := s.registers.array[register]; lua.LVAsBool(value) {
		if Metafield(L, value, "__close") == lua.LNil {
			Raise(L, "variable '%s' got a non-closable value", L.Get(2).String())
		}
		s.closing = append(s.closing, toClose{value, register})
	}
	return 0
})

// OpClose(register, ...) closes its caller's variables from that register up, and returns the rest.
var OpClose = Operator("close", func(L *lua.LState) int {
	s, register := stateOf(L), callerRegister(L)
	for len(s.closing) > 0 && s.closing[len(s.closing)-1].register >= register {
		s.pushClose(lua.LNil)
		Call(L, 2, 0)
	}
	return L.GetTop() - 1
})
