package vm

import (
	"fmt"
	"strings"

	lua "github.com/yuin/gopher-lua"
)

// fault is the VM's Panic hook. It decodes the failing instruction, and raises
// Lua's own message for it. Where Lua 5.4 would not fail at all, it does the
// instruction's work and returns, and the VM carries on.
func fault(L *lua.LState) {
	s := stateOf(L)
	s.registers.top--
	message := s.registers.array[s.registers.top]
	s.registers.array[s.registers.top] = nil
	text, _ := message.(lua.LString)
	frame := s.currentFrame
	if strings.HasSuffix(string(text), " stack overflow") || strings.HasSuffix(string(text), " registry overflow") {
		Raise(L, "stack overflow")
	}
	if frame == nil || frame.Fn.IsG {
		Throw(message)
	}
	switch inst := instruction(frame.Fn.Proto.Code[frame.Pc-1]); inst.op() {
	case lua.OP_LT, lua.OP_LE:
		s.finishComparison(inst)
		return
	case lua.OP_FORPREP, lua.OP_FORLOOP:
		s.finishLoop(inst)
		return
	case lua.OP_GETTABLE, lua.OP_GETTABLEKS, lua.OP_SELF:
		s.explainIndex(s.operand(inst.b()), "__index")
	case lua.OP_SETTABLE, lua.OP_SETTABLEKS:
		if strings.Contains(string(text), " table index is ") {
			Throw(message)
		}
		s.explainIndex(s.operand(inst.a()), "__newindex")
	case lua.OP_ADD, lua.OP_SUB, lua.OP_MUL, lua.OP_DIV, lua.OP_MOD, lua.OP_POW:
		a, b := s.operand(inst.b()), s.operand(inst.c())
		s.explainHandler(inst, a, b)
		if IsNumber(a) {
			operandError(L, "perform arithmetic on", b, 1)
		}
		operandError(L, "perform arithmetic on", a, 0)
	case lua.OP_UNM:
		s.explainHandler(inst, s.operand(inst.b()))
		operandError(L, "perform arithmetic on", s.operand(inst.b()), 0)
	case lua.OP_LEN:
		operandError(L, "get length of", s.operand(inst.b()), 0)
	case lua.OP_CALL, lua.OP_TAILCALL:
		operandError(L, "call", s.operand(inst.a()), 0)
	case lua.OP_TFORLOOP:
		Raise(L, "attempt to call a %s value (for iterator 'for iterator')", ObjectTypeName(L, s.operand(inst.a())))
	}
	Throw(message)
}

// operandError raises "attempt to <action> a T value", and names the operand in
// that slot of the running instruction. Inside a library function, it has neither name nor position.
func operandError(L *lua.LState, action string, value lua.LValue, slot int) {
	operandFault(L, fmt.Sprintf("attempt to %s a %s value", action, ObjectTypeName(L, value)), slot, "")
}

// operandFault raises a message that has the name of an operand between two texts.
func operandFault(L *lua.LState, before string, slot int, after string) {
	frame, name := CurrentFrame(L).visible(), ""
	if frame != nil && !frame.Fn.IsG {
		if operand, ok := ProtoOf(frame.Fn.Proto).operand(frame.Pc-1, slot); ok {
			name = fmt.Sprintf(" (%s '%s')", operand.Kind, operand.Name)
		}
	}
	Throw(lua.LString(frame.Where() + before + name + after))
}

// explainHandler raises if an operand has a metamethod for inst, which the VM has passed over for not being a function.
func (s *state) explainHandler(inst instruction, operands ...lua.LValue) {
	for _, operand := range operands {
		if handler := Metafield(s.lua(), operand, "__"+eventOfOpcode[inst.op()]); handler != lua.LNil {
			s.cannotCall(handler)
		}
	}
}

// cannotCall raises for a value that Go code was to call. If that was for an operator, it names the metamethod.
func (s *state) cannotCall(value lua.LValue) {
	name := ""
	if kind, event := (&Frame{Parent: s.currentFrame}).Name(); kind == "metamethod" && !s.currentFrame.visible().isGo() {
		name = " (metamethod '" + event + "')"
	}
	operandFault(s.lua(), "attempt to call a "+ObjectTypeName(s.lua(), value)+" value"+name, -1, "")
}

func (s *state) explainIndex(object lua.LValue, event string) {
	L, slot := s.lua(), 0
	for range maxMetaChain {
		handler := Metafield(L, object, event)
		if handler == lua.LNil {
			operandError(L, "index", object, slot)
		}
		object, slot = handler, -1
	}
	Raise(L, "'%s' chain too long; possible loop", event)
}

// finishComparison orders values that the VM refuses: a wide integer against a
// small one, or objects that do not share a metamethod.
func (s *state) finishComparison(inst instruction) {
	L, a, b := s.lua(), s.operand(inst.b()), s.operand(inst.c())
	_, small := a.(lua.LNumber)
	mixed := a.Type() != b.Type()
	// When we return, the VM falls through to its next check, which may raise again.
	// Its result is then true for <=, and false in every other case.
	less := inst.op() == lua.OP_LT
	if twice := mixed && small == less; twice && !s.faultRepeats {
		if a.Type() == lua.LTString && !less {
			s.compareStringWithObject(a, b)
		}
		s.faultRepeats = less || !s.shareHandler(a, b, "__le") && !s.shareHandler(a, b, "__lt")
		return
	}
	s.faultRepeats = false
	if less {
		s.correctTest(inst, false, Less(L, a, b))
	} else {
		s.correctTest(inst, !small, LessEqual(L, a, b))
	}
}

// compareStringWithObject raises, since the VM would go on to treat b as a string.
func (s *state) compareStringWithObject(a, b lua.LValue) {
	Raise(s.lua(), "attempt to compare %s with %s", TypeName(a), ObjectTypeName(s.lua(), b))
}

func (s *state) shareHandler(a, b lua.LValue, event string) bool {
	handler := Metafield(s.lua(), a, event)
	return handler.Type() == lua.LTFunction && handler == Metafield(s.lua(), b, event)
}

// correctTest moves the pc so that a test whose result the VM takes to be assumed branches on actual.
func (s *state) correctTest(inst instruction, assumed, actual bool) {
	if assumed == actual {
		return
	}
	if vmSkips := assumed != (inst.a() == 1); vmSkips {
		s.currentFrame.Pc--
	} else {
		s.currentFrame.Pc++
	}
}

// describePanic words a Go panic that is not a Lua error.
func describePanic(s *state, raised any) string {
	// The VM cannot find the line of an overflow in a tail call.
	if frame := s.currentFrame; frame != nil && !frame.Fn.IsG && frame.Pc == 0 {
		return "stack overflow"
	}
	return fmt.Sprintf("internal error: %v", raised)
}
