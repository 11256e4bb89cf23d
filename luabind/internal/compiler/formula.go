package compiler

import (
	"slices"

	lua "github.com/yuin/gopher-lua"

	"luanet/luabind/internal/vm"
)

// formula emits an operator for vm.OpFormula to apply. Operators in a row share one call, which
// sits above all the registers that they use. It also takes over the field reads just before them.
func (f *function) formula(opcode, to, left, right int) int {
	base, first := max(f.free, to+1), len(f.code)
	for end := first - f.fieldRun; first > end && f.lines[first-1] == f.line; first-- {
		read := f.code[first-1]
		f.code[first-1] = uint32(vm.FormulaField)<<26 | read&(1<<26-1)
		base = max(base, int(read>>18&0xff)+1, int(read&maxOperand)+1)
	}
	f.use(base)
	if f.formulaEnd != first || f.formulaEnd == 0 || f.lines[f.formulaEnd-1] != f.line {
		f.startFormula(first)
	}
	f.raiseRegister(f.formulaStart, base)
	f.raiseRegister(f.formulaStart+1, base)
	pc := f.emit(opcode, to, left, right)
	f.formulaEnd = pc + 1
	return pc
}

// startFormula inserts the call of a formula at pc. The words from there on share the current line.
func (f *function) startFormula(pc int) {
	const callLength = 2
	words := slices.Clone(f.code[pc:])
	f.code, f.lines = f.code[:pc], f.lines[:pc]
	f.formulaStart = f.emitBx(lua.OP_LOADK, 0, f.constant(vm.OpFormula))
	f.emit(lua.OP_CALL, 0, 1, 1)
	for _, word := range words {
		f.word(word)
	}
	for i := len(f.operands) - 1; i >= 0 && int(f.operands[i].Pc) >= pc; i-- {
		f.operands[i].Pc += callLength
	}
}
