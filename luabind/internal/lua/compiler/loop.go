package compiler

import (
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
	f.bind(&f.loop.top)
	return f.loop
}

func (f *function) endLoop() {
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
	var done label
	f.branch(s.Cond, true, &done)
	f.leave(l.depth)
	f.jump(&l.top)
	f.bind(&done)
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
	var skip label
	f.aim(f.emit(vm.OpForStart, base, 0, 0), &skip)
	l := f.beginLoop()
	f.forBody(s.Body, s.Name)
	f.line = s.Line
	f.jumpBack(vm.OpForNext, base, 0, &l.top)
	f.bind(&skip)
	f.endLoop()
	f.forget(base)
}

func (f *function) genericFor(s *syntax.GenericFor) {
	const control, call = 4, 3 // registers that steer the loop, and that a call of its iterator takes
	base := f.free
	f.pushList(s.Values, control)
	f.use(base + control + call - 1)
	f.declareLoopState(control)
	f.scope[base+control-1].loopValue = true
	f.line = s.Line
	var test label
	f.aim(f.emit(vm.OpEachStart, base, 0, 0), &test)
	l := f.beginLoop()
	f.forBody(s.Body, s.Names...)
	f.bind(&test)
	f.line = s.Values[0].Where().Line
	f.jumpBack(vm.OpEachCall, base, len(s.Names), &l.top)
	f.jumpBack(vm.OpEachResult, base, len(s.Names), &l.top)
	f.endLoop()
	f.line = s.EndLine
	f.endScope(base)
}
