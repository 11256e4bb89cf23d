package vm

import lua "github.com/yuin/gopher-lua"

// Moving operands into place for a call costs the VM more than most operators do. So the call of
// OpFormula has no arguments. It is followed by one word for each operator to apply, laid out like
// an instruction A = B op C, with an opcode that the VM does not have. The VM never sees them.
const (
	firstFormulaOpcode = 48
	// FormulaLength is the opcode of A = #B.
	FormulaLength = firstFormulaOpcode + int(BNot) + 1
)

const formulaName = "formula"

// FormulaOpcode returns the opcode that stands for op after a call of OpFormula.
func (op Op) FormulaOpcode() int { return firstFormulaOpcode + int(op) }

// OpFormula() applies the operators that follow its call, and steps its caller over them.
var OpFormula = Operator(formulaName, func(L *lua.LState) int {
	s := stateOf(L)
	caller := s.currentFrame.Parent
	code := caller.Fn.Proto.Code
	for word := instruction(code[caller.Pc]); word.op() >= firstFormulaOpcode; word = instruction(code[caller.Pc]) {
		caller.Pc++ // first, so that an error has this word's line and names
		var result lua.LValue
		if left := s.operandOf(caller, word.b()); word.op() == FormulaLength {
			result = Len(L, left)
		} else {
			result = Arith(L, Op(word.op()-firstFormulaOpcode), left, s.operandOf(caller, word.c()))
		}
		s.registers.array[caller.LocalBase+word.a()] = result
	}
	return 0
})

// formulaEvent names the metamethod that a word calls, as debug.getinfo does.
func formulaEvent(word instruction) string {
	if word.op() == FormulaLength {
		return "len"
	}
	return Op(word.op() - firstFormulaOpcode).Event()[2:]
}
