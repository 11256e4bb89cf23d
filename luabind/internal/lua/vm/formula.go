package vm

import (
	"math"

	lua "github.com/yuin/gopher-lua"
)

// A formula is how compiled code applies the operators that the VM lacks. It is a NOP, followed by one
// word for each operator, laid out like an instruction A = B op C, with an opcode that the VM does not
// have. The hook applies the words when the VM fetches the NOP, and steps over them, so the VM never
// sees them. Calling a Go function instead would cost several times what most operators do.
const (
	firstFormulaOpcode = lua.OP_NOP + 1
	// FormulaLength is the opcode of A = #B.
	FormulaLength = firstFormulaOpcode + int(BNot) + 1
)

// These stand for the VM's own instructions where they fetch an operand or use a result.
// Unlike the operators, the four sums round as the VM's do.
const (
	formulaField = FormulaLength + 1 + iota
	formulaIndex
	formulaUpvalue
	formulaAdd
	formulaSub
	formulaMul
	formulaDiv
)

// FormulaStep turns a GETTABLE, GETTABLEKS, GETUPVAL, ADD, SUB, MUL or DIV into a formula's word.
func FormulaStep(code uint32) uint32 {
	inst := instruction(code)
	opcode := formulaAdd + inst.op() - lua.OP_ADD
	switch op := inst.op(); {
	case op == lua.OP_GETUPVAL:
		opcode = formulaUpvalue
	case op == lua.OP_GETTABLEKS && inst.c()&constantBit != 0:
		opcode = formulaField
	case op == lua.OP_GETTABLE || op == lua.OP_GETTABLEKS:
		opcode = formulaIndex
	}
	return uint32(opcode)<<26 | code&(1<<26-1)
}

// FormulaOpcode returns the opcode that stands for op, which is not Div or Pow, in a formula.
func (op Op) FormulaOpcode() int { return firstFormulaOpcode + int(op) }

// applyFormula applies the words after the NOP that frame has just fetched.
func (s *state) applyFormula(frame *Frame) {
	L, proto, base := s.lua(), frame.Fn.Proto, frame.LocalBase
	operand := func(index int) lua.LValue {
		if index&constantBit != 0 {
			return proto.Constants[index&^constantBit]
		}
		return s.registers.array[base+index]
	}
	pc := frame.Pc
	word := instruction(proto.Code[pc])
	for ; word.op() >= firstFormulaOpcode; word = instruction(proto.Code[pc]) {
		pc++
		frame.Pc = pc // first, so that an error has this word's line and names
		var result lua.LValue
		switch op := word.op(); op {
		case formulaField:
			object, name := s.registers.array[base+word.b()], proto.Constants[word.c()&^constantBit]
			if t, ok := object.(*lua.LTable); ok {
				result = tableOf(t).strdict[string(name.(lua.LString))]
			}
			if result == nil {
				result = indexOperand(L, object, name)
			}
		case formulaIndex:
			result = quickIndex(L, s.registers.array[base+word.b()], operand(word.c()))
		case formulaUpvalue:
			result = frame.Fn.Upvalues[word.b()].Value()
		case FormulaLength:
			result = quickLen(L, s.registers.array[base+word.b()])
		case formulaAdd, formulaSub, formulaMul, formulaDiv:
			result = roundedArith(L, Op(op-formulaAdd), operand(word.b()), operand(word.c()))
		default:
			result = quickArith(L, Op(op-firstFormulaOpcode), operand(word.b()), operand(word.c()))
		}
		at := base + word.a()
		s.registers.array[at], s.registers.top = result, max(s.registers.top, at+1)
	}
	// A debug hook must see each instruction.
	if len(s.rt.steppers) == 0 {
		s.takeShortcut(frame, word)
	}
}

// quickIndex is indexOperand, with the common case first.
func quickIndex(L *lua.LState, object, key lua.LValue) lua.LValue {
	if t, ok := object.(*lua.LTable); ok {
		if value := tableOf(t).get(key); !isNil(value) || isNil(t.Metatable) {
			return value
		}
	}
	return indexOperand(L, object, key)
}

// indexOperand is Index, with an error that names the variable.
func indexOperand(L *lua.LState, object, key lua.LValue) lua.LValue {
	if _, ok := object.(*lua.LTable); !ok && Metafield(L, object, "__index") == lua.LNil {
		operandError(L, "index", object, 0)
	}
	return Index(L, object, key)
}

// roundedArith is what the VM does for Add, Sub, Mul and Div.
func roundedArith(L *lua.LState, op Op, a, b lua.LValue) lua.LValue {
	x, smallA := a.(lua.LNumber)
	y, smallB := b.(lua.LNumber)
	switch {
	case !smallA || !smallB:
		return Arith(L, op, a, b)
	case op == Add:
		x += y
	case op == Sub:
		x -= y
	case op == Mul:
		x *= y
	default:
		x /= y
	}
	if i := int(x); uint(i) < uint(len(smallNumbers)) && lua.LNumber(i) == x {
		return smallNumbers[i]
	}
	return boxFloat(L, float64(x))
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

// formulaEvent names the metamethod that a word calls, as debug.getinfo does.
func formulaEvent(word instruction) string {
	switch word.op() {
	case formulaField, formulaIndex:
		return "index"
	case formulaAdd, formulaSub, formulaMul, formulaDiv:
		return Op(word.op() - formulaAdd).Event()[2:]
	case FormulaLength:
		return "len"
	}
	return Op(word.op() - firstFormulaOpcode).Event()[2:]
}
