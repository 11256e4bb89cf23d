package compiler

import (
	lua "github.com/yuin/gopher-lua"

	"luanet/luabind/internal/lua/syntax"
)

// allValues stands for a count of values that is known only at run time. They end at the top of
// the stack.
const allValues = -1

func isMulti(e syntax.Expr) bool {
	switch e.(type) {
	case *syntax.Call, *syntax.Vararg:
		return true
	}
	return false
}

// into evaluates e to one value in a register, which is a variable's or the next free one. A
// variable is written only by the last step, as e may read it or fail.
func (f *function) into(e syntax.Expr, to int) {
	f.relay()
	f.use(to)
	if value := f.fold(e); value != nil {
		f.line = e.Where().Line
		f.loadLiteral(to, value)
		f.probeValues(e, to, 1)
		return
	}
	mark := f.free
	switch e := e.(type) {
	case *syntax.Name:
		f.nameInto(e, to)
	case *syntax.Index:
		f.load(f.field(e.Object, e.Key), to)
	case *syntax.Paren:
		f.into(e.Inner, to)
	case *syntax.Function:
		f.closure(e, to)
	case *syntax.Table:
		f.move(to, f.pushTable(e))
	case *syntax.Unary:
		f.unaryInto(e, to)
	case *syntax.Binary:
		f.binaryInto(e, to)
	default:
		// A call or ... clears every register above its result, so it runs at the top.
		f.pushMulti(e, 1)
		f.move(to, mark)
	}
	f.release(mark)
	if !isMulti(e) {
		f.probeValues(e, to, 1)
	}
}

// push evaluates e into the next free register, and reserves that.
func (f *function) push(e syntax.Expr) int {
	f.into(e, f.free)
	return f.reserve(1)
}

// register returns a register that holds e: the variable's own if e is a local.
func (f *function) register(e syntax.Expr) int {
	if register, ok := f.localRegister(e); ok && !f.isProbed(e) {
		return register
	}
	return f.push(e)
}

// operand returns e as the B or C of an instruction: a register or a constant.
func (f *function) operand(e syntax.Expr) int {
	if value := f.fold(e); value != nil && !f.isProbed(e) {
		return f.constantOperand(runtimeValue(value))
	}
	return f.register(e)
}

// pushList evaluates expressions into the next free registers, adjusted to so many values or to
// allValues. It returns how many values that made, which may be allValues.
func (f *function) pushList(list []syntax.Expr, want int) int {
	base := f.free
	for i, e := range list {
		switch {
		case i < len(list)-1 || !isMulti(e):
			f.push(e)
		case want == allValues:
			f.pushMulti(e, allValues)
			return allValues
		default:
			f.pushMulti(e, max(want-i, 0))
		}
	}
	if want == allValues {
		return len(list)
	}
	if missing := base + want - f.free; missing > 0 {
		f.emit(lua.OP_LOADNIL, f.reserve(missing), base+want-1, 0)
	}
	f.release(base + want)
	return want
}

// pushMulti evaluates a call or ... into so many of the next free registers, or to allValues.
func (f *function) pushMulti(e syntax.Expr, want int) {
	base := f.free
	if call, ok := e.(*syntax.Call); ok {
		f.call(call, lua.OP_CALL, want)
	} else {
		f.line = e.Where().Line
		f.use(base)
		f.emit(lua.OP_VARARG, base, want+1, 0)
	}
	f.release(base)
	f.reserve(max(want, 0))
	f.probeValues(e, base, want)
}

func (f *function) call(e *syntax.Call, op, results int) {
	base, self := f.free, 0
	callee := f.describe(e.Callee)
	if e.Method == nil {
		f.push(e.Callee)
	} else {
		object := f.register(e.Callee)
		f.release(base)
		f.reserve(2)
		key := f.operand(e.Method)
		f.line = e.Method.Line
		f.name(f.emit(lua.OP_SELF, base, object, key), callee)
		f.release(base + 2)
		callee, self = methodName(e.Method.Value), 1
	}
	count := f.pushList(e.Args, allValues)
	if count != allValues {
		count += self
	}
	f.line = e.ArgsLine
	if op == lua.OP_CALL && e.Method == nil && count != allValues && mayHaveShortcut(callee) {
		f.openFormula()
	}
	f.name(f.emit(op, base, count+1, results+1), callee)
}

func (f *function) closure(e *syntax.Function, to int) {
	inner := newFunction(f.unit, e)
	proto := inner.compile()
	f.line = e.EndLine
	if len(f.children) > maxBx {
		f.failLimit("functions", maxBx+1)
	}
	f.emitBx(lua.OP_CLOSURE, to, len(f.children))
	f.children = append(f.children, &proto.FunctionProto)
	for _, local := range inner.upvalues {
		if local.Owner == f.node {
			f.emit(lua.OP_MOVE, 0, f.registers[local], 0)
		} else {
			f.emit(lua.OP_GETUPVAL, 0, f.upvalue(local), 0)
		}
	}
}
