package vm

import (
	"math"

	lua "github.com/yuin/gopher-lua"
)

// Moving operands into place for a call costs the VM more than most operators do. So the call of
// OpFormula has no arguments. It is followed by one word for each operator to apply, laid out like
// an instruction A = B op C, with an opcode that the VM does not have. The VM never sees them.
const (
	firstFormulaOpcode = 48
	// FormulaLength is the opcode of A = #B.
	FormulaLength = firstFormulaOpcode + int(BNot) + 1
	// FormulaField is the opcode of A = B.C, which fetches an operand. C is a string constant.
	FormulaField = FormulaLength + 1
)

const formulaName = "formula"

// FormulaOpcode returns the opcode that stands for op, which is not Div or Pow, after a call of OpFormula.
func (op Op) FormulaOpcode() int { return firstFormulaOpcode + int(op) }

// OpFormula() applies the operators that follow its call, and steps its caller over them.
var OpFormula = Operator(formulaName, func(L *lua.LState) int {
	s := stateOf(L)
	caller := s.currentFrame.Parent
	proto := caller.Fn.Proto
	word := instruction(proto.Code[caller.Pc])
	for ; word.op() >= firstFormulaOpcode; word = instruction(proto.Code[caller.Pc]) {
		caller.Pc++ // first, so that an error has this word's line and names
		var result lua.LValue
		switch left := s.operandOf(caller, word.b()); word.op() {
		case FormulaField:
			result = quickField(L, left, proto.Constants[word.c()&^constantBit])
		case FormulaLength:
			result = quickLen(L, left)
		default:
			result = quickArith(L, Op(word.op()-firstFormulaOpcode), left, s.operandOf(caller, word.c()))
		}
		s.registers.array[caller.LocalBase+word.a()] = result
	}
	if (word.op() == lua.OP_SETTABLE || word.op() == lua.OP_SETTABLEKS) && s.store(caller, word) {
		caller.Pc++
	}
	return 0
})

// quickField is Index, with the common case first.
func quickField(L *lua.LState, object, name lua.LValue) lua.LValue {
	if t, ok := object.(*lua.LTable); ok {
		if value := tableOf(t).strdict[string(name.(lua.LString))]; value != nil {
			return value
		}
	} else if Metafield(L, object, "__index") == lua.LNil {
		operandError(L, "index", object, 0)
	}
	return Index(L, object, name)
}

// quickLen is Len, with the common case first.
func quickLen(L *lua.LState, v lua.LValue) lua.LValue {
	if t, ok := v.(*lua.LTable); ok && TableMetatable(t) == nil {
		return BoxInteger(L, int64(RawLen(t)))
	}
	return Len(L, v)
}

// quickArith is Arith, with the common case first.
func quickArith(L *lua.LState, op Op, a, b lua.LValue) lua.LValue {
	x, smallA := a.(lua.LNumber)
	y, smallB := b.(lua.LNumber)
	i, j := int64(x), int64(y)
	if !smallA || !smallB || lua.LNumber(i) != x || lua.LNumber(j) != y {
		return Arith(L, op, a, b)
	}
	// Operands that fit in 32 bits need no care for signs, and divide several times faster.
	if uint64(i|j) <= math.MaxUint32 {
		switch {
		case op == Add:
			return BoxInteger(L, i+j)
		case op == Mul:
			return BoxInteger(L, i*j)
		case op == Mod && j != 0:
			return BoxInteger(L, int64(uint32(i)%uint32(j)))
		case op == IDiv && j != 0:
			return BoxInteger(L, int64(uint32(i)/uint32(j)))
		}
	}
	if j != 0 && magnitude(i)|magnitude(j) < WideLimit {
		return BoxInteger(L, IntArith(op, i, j))
	}
	return Arith(L, op, a, b)
}

// store does the assignment that follows a formula, if no metamethod is involved and no hook is
// watching. The VM would hash a field's name four times, and hand list[#list + 1] = v to a second
// Go call if the list is long.
func (s *state) store(caller *Frame, inst instruction) bool {
	t, ok := s.operandOf(caller, inst.a()).(*lua.LTable)
	if !ok || len(s.rt.steppers) > 0 {
		return false
	}
	data, key, value := tableOf(t), s.operandOf(caller, inst.b()), s.operandOf(caller, inst.c())
	if name, ok := key.(lua.LString); ok && (isNil(data.Metatable) || data.strdict[string(name)] != nil) {
		SetString(t, string(name), value)
		return true
	}
	index, ok := AsInteger(key)
	if ok = ok && (isNil(data.Metatable) || data.promoted()); ok {
		SetInt(t, index, value)
	}
	return ok
}

// formulaEvent names the metamethod that a word calls, as debug.getinfo does.
func formulaEvent(word instruction) string {
	switch word.op() {
	case FormulaField:
		return "index"
	case FormulaLength:
		return "len"
	}
	return Op(word.op() - firstFormulaOpcode).Event()[2:]
}
