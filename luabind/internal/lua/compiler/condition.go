package compiler

import (
	lua "github.com/yuin/gopher-lua"

	"luanet/luabind/internal/lua/syntax"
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

// branch jumps to target if the truth of e equals when, and otherwise falls through.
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
			f.compare(e, when)
			f.jump(target)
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
	f.emit(lua.OP_TEST, register, 0, bit(when))
	f.jump(target)
}

// compare emits a test that runs the next instruction only if the result of e equals when.
func (f *function) compare(e *syntax.Binary, when bool) {
	defer f.release(f.free)
	left := f.operand(e.Left)
	right := f.operand(e.Right)
	f.line = e.OpLine
	switch e.Op {
	case syntax.Equal:
		f.emit(lua.OP_EQ, bit(when), left, right)
	case syntax.NotEqual:
		f.emit(lua.OP_EQ, bit(!when), left, right)
	case syntax.Less:
		f.emit(lua.OP_LT, bit(when), left, right)
	case syntax.LessEqual:
		f.emit(lua.OP_LE, bit(when), left, right)
	case syntax.Greater:
		f.emit(lua.OP_LT, bit(when), right, left)
	default:
		f.emit(lua.OP_LE, bit(when), right, left)
	}
}

func (f *function) comparisonInto(e *syntax.Binary, to int) {
	f.compare(e, true)
	f.emit(lua.OP_LOADBOOL, to, 1, 1)
	f.emit(lua.OP_LOADBOOL, to, 0, 0)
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
		f.emit(lua.OP_TEST, to, 0, bit(when))
	} else {
		f.emit(lua.OP_TESTSET, to, register, bit(when))
	}
	f.jump(done)
}
