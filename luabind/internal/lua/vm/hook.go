package vm

import (
	"slices"
	"time"

	lua "github.com/yuin/gopher-lua"
)

// A hook is a state posing as a context.Context, whose Done the VM calls
// between fetching each instruction and running it.
type hook state

func (h *hook) Deadline() (time.Time, bool) { return time.Time{}, false }
func (h *hook) Err() error                  { return nil }
func (h *hook) Value(any) any               { return nil }

func (h *hook) Done() <-chan struct{} {
	s := (*state)(h)
	if s.rt.fuel--; s.rt.fuel < 0 {
		s.tickAndApply()
	} else if s.atFormula() {
		s.applyFormula(s.currentFrame)
	}
	return nil
}

// tickAndApply looks at the instruction first, since a tick may move the pc.
func (s *state) tickAndApply() {
	isFormula := s.atFormula()
	if s.tick(); isFormula {
		s.applyFormula(s.currentFrame)
	}
}

func (s *state) atFormula() bool {
	return instruction(s.currentFrame.Fn.Proto.Code[s.currentFrame.Pc-1]).op() == lua.OP_NOP
}

func (s *state) tick() {
	rt := s.rt
	// Most ticks of a runtime that only amends operators have nothing to do.
	if rt.amendsOperators && len(rt.steppers) == 0 && rt.untilPoll > 0 {
		rt.fuel, rt.untilPoll = 0, rt.untilPoll-1
		switch frame := s.currentFrame; instruction(frame.Fn.Proto.Code[frame.Pc-1]).op() {
		case lua.OP_EQ, lua.OP_CALL, lua.OP_TAILCALL:
			s.amendOperator()
		}
		return
	}
	stepping := rt.amendsOperators || len(rt.steppers) > 0
	rt.fuel = PollInterval
	if stepping {
		rt.fuel = 0
		rt.untilPoll--
	}
	if !stepping || rt.untilPoll < 0 {
		rt.untilPoll = PollInterval
		rt.Instructions += PollInterval
		rt.Host.Poll(s.lua())
	}
	for _, step := range rt.steppers {
		(*step)(s.lua())
	}
	if rt.amendsOperators {
		s.amendOperator()
	}
}

// OnStep calls step before every instruction, until stop is called. The
// instruction is the one at Pc-1 in CurrentFrame.
func (rt *Runtime) OnStep(step func(L *lua.LState)) (stop func()) {
	rt.steppers, rt.fuel = append(slices.Clip(rt.steppers), &step), 0
	return func() {
		rt.steppers = slices.DeleteFunc(slices.Clone(rt.steppers), func(other *func(*lua.LState)) bool { return other == &step })
	}
}

// amendOperator does what the VM leaves out: __eq that only one operand has, and
// __call that is not a function. Only runtimes with such metatables pay for the look.
func (s *state) amendOperator() {
	frame := s.currentFrame
	inst := instruction(frame.Fn.Proto.Code[frame.Pc-1])
	switch inst.op() {
	case lua.OP_EQ:
		a, b := s.operand(inst.b()), s.operand(inst.c())
		if !canHaveEq(a, b) {
			return
		}
		L := s.lua()
		first, second := Metafield(L, a, "__eq"), Metafield(L, b, "__eq")
		if (first != second || first.Type() != lua.LTFunction) && Equal(L, a, b) {
			s.correctTest(inst, false, true)
		}
	case lua.OP_CALL, lua.OP_TAILCALL:
		callee := s.operand(inst.a())
		if _, ok := callee.(*lua.LFunction); ok {
			return
		}
		if handler := Metafield(s.lua(), callee, "__call"); handler != lua.LNil && handler.Type() != lua.LTFunction {
			s.registers.array[frame.LocalBase+inst.a()] = callerOf(callee)
		}
	}
}

func callerOf(callee lua.LValue) *lua.LFunction {
	fn := Closure("__call", func(L *lua.LState) int {
		L.Insert(callee, 1)
		Call(L, L.GetTop()-1, lua.MultRet)
		return L.GetTop()
	}, callee)
	goFunctionOf(fn).hidden = true
	return fn
}
