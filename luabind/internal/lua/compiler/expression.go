package compiler

import (
	lua "github.com/yuin/gopher-lua"

	"luanet/luabind/internal/lua/syntax"
	"luanet/luabind/internal/lua/vm"
)

// allValues stands for a count of values that is known only at run time. They end at the top of
// the stack.
const allValues = vm.AllValues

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
	f.use(to)
	if value := f.fold(e); value != nil {
		f.line = e.Where().Line
		f.emitK(vm.OpConstant, to, 0, 0, f.constant(value))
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
		// A call uses every register above its result, so it runs at the top.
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

func (f *function) operand(e syntax.Expr) operand {
	if value := f.fold(e); value != nil && !f.isProbed(e) {
		f.line = e.Where().Line
		return operand{constant: f.constant(value)}
	}
	return operand{register: f.register(e)}
}

// inRegister puts a constant into the next free register.
func (f *function) inRegister(value operand) int {
	if value.constant == nil {
		return value.register
	}
	f.emitK(vm.OpConstant, f.reserve(1), 0, 0, value.constant)
	return f.free - 1
}

func (f *function) constant(value literal) lua.LValue {
	switch value := value.(type) {
	case bool:
		return lua.LBool(value)
	case int64:
		return vm.Integer(value)
	case float64:
		return lua.LNumber(value)
	case string:
		return f.unit.text(value)
	}
	return lua.LNil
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
		f.emitN(vm.OpNil, f.reserve(missing), 0, 0, missing)
	}
	f.release(base + want)
	return want
}

// pushMulti evaluates a call or ... into so many of the next free registers, or to allValues.
func (f *function) pushMulti(e syntax.Expr, want int) {
	base := f.free
	if call, ok := e.(*syntax.Call); ok {
		f.call(call, vm.OpCall, want)
	} else {
		f.line = e.Where().Line
		f.use(base)
		f.emitN(vm.OpVararg, base, 0, 0, want)
	}
	f.release(base)
	f.reserve(max(want, 0))
	f.probeValues(e, base, want)
}

func (f *function) call(e *syntax.Call, code vm.Opcode, results int) {
	base, callee := f.free, f.describe(e.Callee)
	if e.Method == nil {
		f.push(e.Callee)
	} else {
		object := f.register(e.Callee)
		f.release(base)
		f.line = e.Method.Line
		f.name(f.emitK(vm.OpMethod, f.reserve(2), object, 0, f.unit.text(e.Method.Value)), callee)
		callee = methodName(e.Method.Value)
	}
	open := f.pushList(e.Args, allValues) == allValues
	f.line = e.ArgsLine
	f.name(f.emitN(code, base, f.free-base-1, bit(open), results), callee)
}

func (f *function) closure(e *syntax.Function, to int) {
	inner := newFunction(f.unit, e)
	proto := inner.compile()
	f.line = e.EndLine
	for _, local := range inner.upvalues {
		if local.Owner == f.node {
			proto.Captures = append(proto.Captures, vm.Capture{IsLocal: true, Index: uint8(f.registers[local])})
		} else {
			proto.Captures = append(proto.Captures, vm.Capture{Index: uint8(f.upvalue(local))})
		}
	}
	f.emitN(vm.OpClosure, to, 0, 0, len(f.children))
	f.children = append(f.children, proto)
}
