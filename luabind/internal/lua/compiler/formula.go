package compiler

import (
	"slices"
	"strings"

	lua "github.com/yuin/gopher-lua"

	"luanet/luabind/internal/lua/vm"
)

// formula emits an operator that the VM lacks, as package vm describes. Operators in a row share
// one NOP, and take over the steps on either side of them.
func (f *function) formula(opcode, to, left, right int) int {
	f.openFormula()
	pc := f.emit(opcode, to, left, right)
	f.formulaEnd = pc + 1
	return pc
}

// step emits a read or a sum. The VM does it, unless it is next to a formula, where it costs less.
func (f *function) step(opcode, to, left, right int) int {
	run := f.stepRun
	pc := f.emit(opcode, to, left, right)
	if f.stepRun = run + 1; f.continuesFormula(pc) {
		f.openFormula()
	}
	return pc
}

func (f *function) continuesFormula(pc int) bool {
	return pc == f.formulaEnd && pc > 0 && f.lines[pc-1] == f.line
}

// openFormula makes the code end in a formula, which may be empty. That offers the next instruction to vm's shortcuts.
func (f *function) openFormula() {
	first := len(f.code)
	for end := first - f.stepRun; first > end && f.lines[first-1] == f.line; first-- {
		f.code[first-1] = vm.FormulaStep(f.code[first-1])
	}
	if !f.continuesFormula(first) {
		f.startFormula(first)
	}
	f.formulaEnd, f.stepRun = len(f.code), 0
}

// startFormula inserts a NOP at pc. The words from there on share the current line.
func (f *function) startFormula(pc int) {
	f.emit(lua.OP_NOP, 0, 0, 0)
	last := len(f.code) - 1
	f.code = slices.Insert(f.code[:last], pc, f.code[last])
	for i := len(f.operands) - 1; i >= 0 && int(f.operands[i].Pc) >= pc; i-- {
		f.operands[i].Pc++
	}
}

// mayHaveShortcut guesses whether a callee has a vm.Shortcut, also under an alias such as tinsert. A wrong guess only costs time.
func mayHaveShortcut(callee description) bool {
	return slices.ContainsFunc([]string{"abs", "ceil", "floor", "insert", "max", "min", "sqrt", "type"}, func(name string) bool {
		return strings.HasSuffix(callee.name, name)
	})
}
