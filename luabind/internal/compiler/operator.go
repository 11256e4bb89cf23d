package compiler

import (
	lua "github.com/yuin/gopher-lua"

	"luanet/luabind/internal/syntax"
	"luanet/luabind/internal/vm"
)

// crowdedTemporaries is where nested operator calls stop holding a register each for their function.
const crowdedTemporaries = 12

// arithmetic maps an operator to its function and, if the VM has one, its instruction.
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
	switch e.Op {
	case syntax.Length:
		f.callOperator(vm.OpLen, to, e.Line, e.Operand)
	case syntax.BitNot:
		f.callOperator(vm.BNot.Function(), to, e.Line, e.Operand)
	case syntax.Not:
		operand := f.register(e.Operand)
		f.line = e.Line
		f.emit(lua.OP_NOT, to, operand, 0)
	default:
		operand := f.register(e.Operand)
		f.line = e.Line
		f.name(f.emit(lua.OP_UNM, to, operand, 0), f.describe(e.Operand))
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
	case f.fitsInstruction(e):
		left := f.operand(e.Left)
		right := f.operand(e.Right)
		f.line = e.OpLine
		f.name(f.emit(arithmetic[e.Op].opcode, to, left, right), f.describe(e.Left), f.describe(e.Right))
	default:
		f.callBinary(e, to)
	}
}

// fitsInstruction reports whether the VM's own arithmetic gives Lua's result.
func (f *function) fitsInstruction(e *syntax.Binary) bool {
	if e.Op == syntax.Mod && !hasFloatOperand(e) { // the VM would not raise for a divisor of 0
		divisor, known := asFloat(f.fold(e.Right))
		return known && divisor != 0
	}
	return arithmetic[e.Op].opcode != 0 && !f.unit.exact[e]
}

func (f *function) concatInto(e *syntax.Binary, to int) {
	parts, line := []syntax.Expr{e.Left}, e.OpLine
	for {
		next, ok := e.Right.(*syntax.Binary)
		if !ok || next.Op != syntax.Concat {
			break
		}
		e, parts = next, append(parts, next.Left)
	}
	f.callOperator(vm.OpConcat, to, line, append(parts, e.Right)...)
}

func (f *function) callOperator(operator lua.LValue, to, line int, args ...syntax.Expr) {
	f.line = args[0].Where().Line
	base := f.pushConstant(operator)
	for _, e := range args {
		f.push(e)
	}
	f.finishOperator(base, to, line, args...)
}

func (f *function) finishOperator(base, to, line int, args ...syntax.Expr) {
	f.line = line
	pc := f.emit(lua.OP_CALL, base, f.free-base, 2)
	names := make([]description, len(args))
	for i, e := range args {
		names[i] = f.describe(e)
	}
	f.name(pc, names...)
	f.move(to, base)
	f.release(base)
}

// callBinary applies an operator through its function.
func (f *function) callBinary(e *syntax.Binary, to int) {
	operator := arithmetic[e.Op].op.Function()
	_, isLocal := f.localRegister(e.Left)
	// An instruction would read a local on the left only after a call on the right has changed it.
	mayChange := isLocal && mayBeAssignedByCall(withoutParens(e.Left).(*syntax.Name).Local) && f.fold(e.Right) == nil
	if !mayChange && f.free-len(f.scope) < crowdedTemporaries {
		f.callOperator(operator, to, e.OpLine, e.Left, e.Right)
		return
	}
	base := f.free
	left := f.register(e.Left)
	right := f.register(e.Right)
	f.release(base)
	f.reserve(3)
	f.line = e.OpLine
	f.move(base+2, right)
	f.move(base+1, left)
	f.loadConstant(base, operator)
	f.finishOperator(base, to, e.OpLine, e.Left, e.Right)
}

func mayBeAssignedByCall(local *syntax.Local) bool { return local.Captured && local.Assigned }
