package compiler

import (
	"luanet/luabind/internal/lua/syntax"
	"luanet/luabind/internal/lua/vm"
)

var arithmetic = [...]vm.Op{
	syntax.Add: vm.Add, syntax.Sub: vm.Sub, syntax.Mul: vm.Mul, syntax.Div: vm.Div, syntax.Mod: vm.Mod, syntax.Pow: vm.Pow,
	syntax.FloorDiv: vm.IDiv, syntax.BitAnd: vm.BAnd, syntax.BitOr: vm.BOr, syntax.BitXor: vm.BXor,
	syntax.ShiftLeft: vm.Shl, syntax.ShiftRight: vm.Shr, syntax.Neg: vm.Unm, syntax.BitNot: vm.BNot,
}

func (f *function) unaryInto(e *syntax.Unary, to int) {
	code, register := arithmetic[e.Op].Opcode(), f.register(e.Operand)
	switch e.Op {
	case syntax.Length:
		code = vm.OpLength
	case syntax.Not:
		code = vm.OpNot
	}
	f.line = e.Line
	f.name(f.emit(code, to, register, register), f.describe(e.Operand))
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

// leftOperand reads a table entry on the operator's line, as Lua does.
func (f *function) leftOperand(e *syntax.Binary) operand {
	left := f.operand(e.Left)
	if _, ok := e.Left.(*syntax.Index); ok && !f.isProbed(e.Left) {
		f.lines[len(f.lines)-1] = int32(e.OpLine)
	}
	return left
}

func (f *function) arithmeticInto(e *syntax.Binary, to int) {
	left := f.leftOperand(e)
	right := f.operand(e.Right)
	f.line = e.OpLine
	register := f.inRegister(left)
	f.name(f.emitK(arithmetic[e.Op].Opcode(), to, register, right.register, right.constant), f.describe(e.Left), f.describe(e.Right))
}

func (f *function) concatInto(e *syntax.Binary, to int) {
	base := f.free
	var names []description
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
	f.line = e.OpLine
	f.name(f.emit(vm.OpConcat, to, base, f.free-base), names...)
}
