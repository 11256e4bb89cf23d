package compiler

import (
	lua "github.com/yuin/gopher-lua"

	"luanet/luabind/internal/lua/syntax"
	"luanet/luabind/internal/lua/vm"
)

func bit(set bool) int {
	if set {
		return 1
	}
	return 0
}

func withoutParens(e syntax.Expr) syntax.Expr {
	for {
		paren, ok := e.(*syntax.Paren)
		if !ok {
			return e
		}
		e = paren.Inner
	}
}

func isLogical(e *syntax.Binary) bool { return e.Op == syntax.And || e.Op == syntax.Or }

// branch jumps forward to target if the truth of e equals when, and otherwise falls through.
func (f *function) branch(e syntax.Expr, when bool, target *label) {
	if value := f.fold(e); value != nil {
		if isTrue(value) == when {
			f.line = e.Where().Line
			f.jump(target)
		}
		return
	}
	defer f.release(f.free)
	switch e := withoutParens(e).(type) {
	case *syntax.Unary:
		if e.Op == syntax.Not {
			f.branch(e.Operand, !when, target)
			return
		}
	case *syntax.Binary:
		if e.Op.IsComparison() {
			f.aim(f.compare(e, when), target)
			return
		}
		if isLogical(e) {
			var decided label
			if decidesOn := e.Op == syntax.Or; decidesOn == when {
				f.branch(e.Left, when, target)
			} else {
				f.branch(e.Left, decidesOn, &decided)
			}
			f.branch(e.Right, when, target)
			f.bind(&decided)
			return
		}
	}
	register := f.register(e)
	f.line = e.Where().EndLine
	f.aim(f.emit(vm.OpTest, register, 0, bit(when)), target)
}

// comparisons has the instruction for an operator, and the one for its operands the other way round.
var comparisons = [...][2]vm.Opcode{
	syntax.Equal: {vm.OpEqual, vm.OpEqual}, syntax.NotEqual: {vm.OpEqual, vm.OpEqual},
	syntax.Less: {vm.OpLess, vm.OpGreater}, syntax.LessEqual: {vm.OpLessEqual, vm.OpGreaterEqual},
	syntax.Greater: {vm.OpGreater, vm.OpLess}, syntax.GreaterEqual: {vm.OpGreaterEqual, vm.OpLessEqual},
}

// compare emits a jump, yet to be aimed, that is taken if the result of e equals when.
func (f *function) compare(e *syntax.Binary, when bool) (pc int) {
	defer f.release(f.free)
	code, left := comparisons[e.Op][0], f.leftOperand(e)
	right := f.operand(e.Right)
	if left.constant != nil {
		code, left, right = comparisons[e.Op][1], right, left
	}
	register := f.inRegister(left)
	f.line = e.OpLine
	return f.emitK(code, register, right.register, bit(when != (e.Op == syntax.NotEqual)), right.constant)
}

func (f *function) comparisonInto(e *syntax.Binary, to int) {
	var holds label
	f.aim(f.compare(e, true), &holds)
	f.emit(vm.OpFalseSkip, to, 0, 0)
	f.bind(&holds)
	f.emitK(vm.OpConstant, to, 0, 0, lua.LTrue)
}

func (f *function) logicalInto(e *syntax.Binary, to int) {
	var done label
	f.settle(e.Left, e.Op == syntax.Or, to, &done)
	f.into(e.Right, to)
	f.bind(&done)
}

// settle stores e in a register and jumps to done if its truth equals when. Otherwise it falls
// through, and a variable in that register is untouched.
func (f *function) settle(e syntax.Expr, when bool, to int, done *label) {
	defer f.release(f.free)
	if e, ok := withoutParens(e).(*syntax.Binary); ok && isLogical(e) {
		var decided label
		if decidesOn := e.Op == syntax.Or; decidesOn == when {
			f.settle(e.Left, when, to, done)
		} else {
			f.branch(e.Left, decidesOn, &decided)
		}
		f.settle(e.Right, when, to, done)
		f.bind(&decided)
		return
	}
	if value := f.fold(e); value != nil {
		if isTrue(value) == when {
			f.into(e, to)
			f.jump(done)
		}
		return
	}
	register := f.register(e)
	f.line = e.Where().EndLine
	if register == to {
		f.aim(f.emit(vm.OpTest, to, 0, bit(when)), done)
	} else {
		f.aim(f.emit(vm.OpTestSet, to, register, bit(when)), done)
	}
}
