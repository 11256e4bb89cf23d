package vm

import lua "github.com/yuin/gopher-lua"

// A numeric for keeps its counter, limit and step in three registers, and its variable in the next.

// OpForStart() is called in the register of a loop's variable, in place of FORPREP. It returns the
// variable's first value, or nil if the loop makes no pass.
var OpForStart = Operator("for", func(L *lua.LState) int {
	s := stateOf(L)
	control := s.registers.array[s.currentFrame.Base-3:]
	from, smallFrom := control[0].(lua.LNumber)
	to, smallTo := control[1].(lua.LNumber)
	if by, _ := control[2].(lua.LNumber); smallFrom && smallTo && (by > 0 && from <= to || by < 0 && from >= to) {
		return Return(L, control[0])
	}
	counter, limit, step := s.loopControl(s.currentFrame.Base - 3)
	if !within(L, counter, limit, step) {
		counter = lua.LNil
	}
	L.Push(counter)
	return 1
})

// loopControl checks the three registers from base, and turns numeric strings there into numbers.
func (s *state) loopControl(base int) (counter, limit, step lua.LValue) {
	control := s.registers.array[base : base+3]
	for _, i := range [3]int{1, 2, 0} { // the order in which Lua complains
		number, ok := ToNumber(control[i])
		if !ok {
			role := [3]string{"initial value", "limit", "step"}[i]
			Raise(s.lua(), "bad 'for' %s (number expected, got %s)", role, ObjectTypeName(s.lua(), control[i]))
		}
		control[i] = number
	}
	if control[2] == lua.LNumber(0) {
		Raise(s.lua(), "'for' step is zero")
	}
	return control[0], control[1], control[2]
}

// finishLoop does FORPREP or FORLOOP when the counter, limit or step is not a small number.
func (s *state) finishLoop(inst instruction) {
	L, base := s.lua(), s.currentFrame.LocalBase+inst.a()
	counter, limit, step := s.loopControl(base)
	if inst.op() == lua.OP_FORPREP {
		s.registers.array[base] = Arith(L, Sub, counter, step)
		return
	}
	next := Arith(L, Add, counter, step)
	if wrapped := !within(L, counter, next, step); wrapped || !within(L, next, limit, step) {
		return
	}
	s.registers.array[base] = next
	s.setRegister(base+3, next)
	s.currentFrame.Pc += inst.jump()
	// Counting from near zero to a limit such as math.maxinteger takes years, so the VM can have that loop back.
	from, _ := ToFloat(next)
	by, _ := ToFloat(step)
	if to, _ := ToFloat(limit); max(from, -from) < WideLimit/2 && max(by, -by) <= 1024 {
		s.registers.array[base+1] = lua.LNumber(to)
	}
}

func within(L *lua.LState, counter, limit, step lua.LValue) bool {
	if Less(L, lua.LNumber(0), step) {
		return LessEqual(L, counter, limit)
	}
	return LessEqual(L, limit, counter)
}

func (s *state) setRegister(index int, value lua.LValue) {
	if index >= s.registers.top {
		Reserve(s.lua(), index+1-s.registers.top)
		s.registers.top = index + 1
	}
	s.registers.array[index] = value
}
