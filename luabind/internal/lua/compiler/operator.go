package compiler

import (
	lua "github.com/yuin/gopher-lua"

	"luanet/luabind/internal/lua/syntax"
	"luanet/luabind/internal/lua/vm"
)

// arithmetic maps an operator to its number in package vm and, if the VM has one, its instruction.
var arithmetic = [...]struct {
	op     vm.Op
	opcode int
}{
	syntax.Add:        {vm.Add, lua.OP_ADD},
	syntax.Sub:        {vm.Sub, lua.OP_SUB},
	syntax.Mul:        {vm.Mul, lua.OP_MUL},
	syntax.Div:        {vm.Div, lua.OP_DIV},
	syntax.Mod:        {vm.Mod, lua.OP_MOD},
	syntax.Pow:        {vm.Pow, lua.OP_POW},
	syntax.FloorDiv:   {op: vm.IDiv},
	syntax.BitAnd:     {op: vm.BAnd},
	syntax.BitOr:      {op: vm.BOr},
	syntax.BitXor:     {op: vm.BXor},
	syntax.ShiftLeft:  {op: vm.Shl},
	syntax.ShiftRight: {op: vm.Shr},
}

func (f *function) unaryInto(e *syntax.Unary, to int) {
	operand := f.register(e.Operand)
	f.line = e.Line
	switch name := f.describe(e.Operand); e.Op {
	case syntax.Length: // the VM's LEN sees only a short list
		f.name(f.formula(vm.FormulaLength, to, operand, 0), name)
	case syntax.BitNot:
		f.name(f.formula(vm.BNot.FormulaOpcode(), to, operand, operand), name)
	case syntax.Neg:
		f.name(f.emit(lua.OP_UNM, to, operand, 0), name)
	default:
		f.emit(lua.OP_NOT, to, operand, 0)
	}
}

func (f *function) binaryInto(e *syntax.Binary, to int) {
	switch {
	case isLogical(e):
		f.logicalInto(e, to)
	case e.Op.IsComparison():
		f.comparisonInto(e, to)
	case e.Op == syntax.Concat:
		f.concatInto(e, to)
	default:
		f.arithmeticInto(e, to)
	}
}

func (f *function) arithmeticInto(e *syntax.Binary, to int) {
	left := f.operand(e.Left)
	right := f.operand(e.Right)
	f.line = e.OpLine
	var pc int
	switch kind := arithmetic[e.Op]; {
	case !f.fitsInstruction(e):
		pc = f.formula(kind.op.FormulaOpcode(), to, left, right)
	case kind.op <= vm.Div:
		pc = f.step(kind.opcode, to, left, right)
	default:
		pc = f.emit(kind.opcode, to, left, right)
	}
	f.name(pc, f.describe(e.Left), f.describe(e.Right))
}

// fitsInstruction reports whether the VM's own arithmetic serves. Its MOD is for floats only: on
// integers it is slow, and does not raise for a divisor of 0.
func (f *function) fitsInstruction(e *syntax.Binary) bool {
	if e.Op == syntax.Mod {
		return f.unit.floats.hasOperand(e)
	}
	if length, ok := e.Left.(*syntax.Unary); ok && length.Op == syntax.Length && isSum(e) {
		return !isSmallInteger(f.fold(e.Right)) && !f.unit.exact[e] // #t + 1 takes one call in all
	}
	return arithmetic[e.Op].opcode != 0 && !f.unit.exact[e]
}

func (f *function) concatInto(e *syntax.Binary, to int) {
	f.line = e.Line
	base := f.pushConstant(vm.OpConcat)
	var names []description
	line := e.OpLine
	for rest := syntax.Expr(e); rest != nil; {
		part := rest
		if pair, ok := rest.(*syntax.Binary); ok && pair.Op == syntax.Concat {
			part, rest = pair.Left, pair.Right
		} else {
			rest = nil
		}
		f.push(part)
		names = append(names, f.describe(part))
	}
	f.line = line
	f.name(f.emit(lua.OP_CALL, base, f.free-base, 2), names...)
	f.move(to, base)
}
