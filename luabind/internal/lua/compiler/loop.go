package compiler

import (
	lua "github.com/yuin/gopher-lua"

	"luanet/luabind/internal/lua/syntax"
	"luanet/luabind/internal/lua/vm"
)

type loop struct {
	outer     *loop
	top, exit label
	depth     int // of the scope at exit
}

// beginLoop marks where each pass starts.
func (f *function) beginLoop() *loop {
	f.loop = &loop{outer: f.loop, depth: len(f.scope)}
	f.bindOpen(&f.loop.top)
	return f.loop
}

func (f *function) endLoop() {
	f.loop.top.open = false
	f.bind(&f.loop.exit)
	f.loop = f.loop.outer
}

func (f *function) whileLoop(s *syntax.While) {
	l := f.beginLoop()
	f.branch(s.Cond, false, &l.exit)
	f.block(s.Body)
	f.jump(&l.top)
	f.endLoop()
}

func (f *function) repeatLoop(s *syntax.Repeat) {
	l := f.beginLoop()
	f.statements(s.Body)
	if f.mustClose(l.depth) {
		var done label
		f.branch(s.Cond, true, &done)
		f.leave(l.depth)
		f.jump(&l.top)
		f.bind(&done)
	} else {
		f.branch(s.Cond, false, &l.top)
	}
	f.endScope(l.depth)
	f.endLoop()
}

// declareLoopState brings the registers that steer a for loop into scope.
func (f *function) declareLoopState(count int) {
	for range count {
		f.declare(&syntax.Local{Name: "(for state)"})
	}
}

// forBody compiles one pass, with the loop's variables fresh for it.
func (f *function) forBody(body *syntax.Block, names ...*syntax.Local) {
	depth := len(f.scope)
	f.reserve(len(names))
	f.declare(names...)
	f.statements(body)
	f.endScope(depth)
}

func (f *function) numericFor(s *syntax.NumericFor) {
	step := s.Step
	if step == nil {
		step = &syntax.Integer{Span: s.Limit.Where(), Value: 1}
	}
	base := f.push(s.First)
	f.push(s.Limit)
	f.push(step)
	f.declareLoopState(3)
	f.line = s.Line
	var test, skip label
	if by := f.fold(step); isSmallInteger(by) && by != int64(0) && f.isSurelyWhole(s.First) {
		f.jumpWith(lua.OP_FORPREP, base, &test)
	} else {
		// FORPREP takes the step off and FORLOOP adds it again, which would round a fraction.
		first := f.pushConstant(vm.OpForStart)
		f.emit(lua.OP_CALL, first, 1, 2)
		f.emit(lua.OP_TEST, first, 0, 0)
		f.jump(&skip)
		f.release(first)
	}
	l := f.beginLoop()
	f.forBody(s.Body, s.Name)
	f.bind(&test)
	f.line = s.Line
	f.jumpWith(lua.OP_FORLOOP, base, &l.top)
	f.bind(&skip)
	f.endLoop()
	f.forget(base)
}

func isSmallInteger(value literal) bool {
	n, ok := value.(int64)
	return ok && n > -1<<32 && n < 1<<32
}

// isSurelyWhole reports whether e is a small integer, or a length give or take one.
func (f *function) isSurelyWhole(e syntax.Expr) bool {
	switch e := withoutParens(e).(type) {
	case *syntax.Unary:
		if e.Op == syntax.Length {
			return true
		}
	case *syntax.Binary:
		if isSum(e) && isSmallInteger(f.fold(e.Right)) {
			return f.isSurelyWhole(e.Left)
		}
	}
	return isSmallInteger(f.fold(e))
}

// genericFor keeps the closing value below the other three, as TFORLOOP puts the variables right above them.
func (f *function) genericFor(s *syntax.GenericFor) {
	base := f.reserve(1)
	mayClose := len(s.Values) > 3 || isMulti(s.Values[len(s.Values)-1])
	f.pushList(s.Values, 3+bit(mayClose))
	f.line = s.Line
	if mayClose {
		f.move(base, base+4)
		f.release(base + 4)
	}
	f.declareLoopState(4)
	var test label
	if mayClose {
		f.scope[base].loopValue = true
		f.emit(lua.OP_TEST, base, 0, 0)
		f.jump(&test)
		f.markToClose(base)
	}
	f.jump(&test)
	l := f.beginLoop()
	f.forBody(s.Body, s.Names...)
	f.bind(&test)
	f.line = s.Values[0].Where().Line
	f.openFormula()
	f.emit(lua.OP_TFORLOOP, base+1, 0, len(s.Names))
	f.jump(&l.top)
	f.endLoop()
	f.line = s.EndLine
	f.endScope(base)
}
