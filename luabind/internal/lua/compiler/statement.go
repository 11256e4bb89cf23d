package compiler

import (
	"slices"

	"luanet/luabind/internal/lua/syntax"
	"luanet/luabind/internal/lua/vm"
)

func (f *function) block(b *syntax.Block) {
	depth := len(f.scope)
	f.statements(b)
	f.endScope(depth)
}

// statements compiles a block and leaves its variables in scope.
func (f *function) statements(b *syntax.Block) {
	for _, s := range b.Stats {
		f.line = s.Where().Line
		if f.probes != nil {
			f.probedStatement(s)
		} else {
			f.statement(s)
		}
		f.release(len(f.scope))
		f.line = s.Where().EndLine // what follows must not count as a line inside the statement
	}
}

func (f *function) statement(s syntax.Stat) {
	switch s := s.(type) {
	case *syntax.Declare:
		f.declaration(s)
	case *syntax.LocalFunction:
		f.registers[s.Name] = f.reserve(1)
		f.closure(s.Function, f.free-1)
		f.declare(s.Name)
	case *syntax.FunctionStat:
		f.assignOne(f.target(s.Target), s.Function, s.Line)
	case *syntax.Assign:
		f.assign(s)
	case *syntax.CallStat:
		f.call(s.Call, vm.OpCall, 0)
	case *syntax.Do:
		f.block(s.Body)
	case *syntax.If:
		f.ifStat(s)
	case *syntax.While:
		f.whileLoop(s)
	case *syntax.Repeat:
		f.repeatLoop(s)
	case *syntax.NumericFor:
		f.numericFor(s)
	case *syntax.GenericFor:
		f.genericFor(s)
	case *syntax.Return:
		f.returnStat(s)
	case *syntax.Break, *syntax.Goto:
		to, depth := f.destination(s)
		f.leave(depth)
		f.jump(to)
	case *syntax.Label:
		f.endScope(f.depthAt(s))
		f.bind(f.labelOf(s))
	}
}

func (f *function) declaration(s *syntax.Declare) {
	names, values := s.Names, s.Values
	// Like Lua, give no register to a last name that is a constant.
	if last := len(names) - 1; len(values) == len(names) && names[last].Attribute == syntax.Const {
		if value := f.fold(values[last]); value != nil {
			for _, e := range values[:last] {
				f.push(e)
			}
			f.declare(names[:last]...)
			f.unit.constants[names[last]] = value
			f.depths[names[last]] = len(f.scope)
			return
		}
	}
	f.pushList(values, len(names))
	f.declare(names...)
}

func (f *function) ifStat(s *syntax.If) {
	var done label
	for i, clause := range s.Clauses {
		if to := f.plainJump(clause); to != nil {
			f.condition(clause, true, to)
			continue
		}
		var next label
		f.condition(clause, false, &next)
		f.block(clause.Body)
		if (i < len(s.Clauses)-1 || s.Else != nil) && !endsInJump(clause.Body) {
			f.jump(&done)
		}
		f.bind(&next)
	}
	if s.Else != nil {
		f.block(s.Else)
	}
	f.bind(&done)
}

// condition puts the test of a value on the line of its "then", where Lua's line hook has it.
func (f *function) condition(c syntax.Clause, when bool, target *label) {
	first := len(f.code)
	f.branch(c.Cond, when, target)
	if last := len(f.code) - 1; last >= first && f.code[last].Code == vm.OpTest {
		f.lines[last] = int32(c.ThenLine)
	}
}

// plainJump returns the target of a block that is only a break or goto with nothing to close. The
// jump must share the line of its condition, or line hooks would miss it.
func (f *function) plainJump(c syntax.Clause) *label {
	b := c.Body
	if len(b.Stats) != 1 || b.Line != c.Cond.Where().EndLine {
		return nil
	}
	to, depth := f.destination(b.Stats[0])
	if to == nil || to.bound || f.mustClose(depth) {
		return nil
	}
	return to
}

// destination returns where a break or goto leads, and how many variables are in scope there.
func (f *function) destination(s syntax.Stat) (*label, int) {
	switch s := s.(type) {
	case *syntax.Break:
		return &f.loop.exit, f.loop.depth
	case *syntax.Goto:
		return f.labelOf(s.Label), f.depthAt(s.Label)
	}
	return nil, 0
}

func (f *function) labelOf(s *syntax.Label) *label {
	if f.gotoLabels[s] == nil {
		f.gotoLabels[s] = &label{}
	}
	return f.gotoLabels[s]
}

func endsInJump(b *syntax.Block) bool {
	if len(b.Stats) == 0 {
		return false
	}
	switch b.Stats[len(b.Stats)-1].(type) {
	case *syntax.Return, *syntax.Break, *syntax.Goto:
		return true
	}
	return false
}

func (f *function) returnStat(s *syntax.Return) {
	first, count := f.free, allValues
	call, isCall := only(s.Values).(*syntax.Call)
	if isCall && !slices.ContainsFunc(f.scope, variable.isToClose) {
		f.call(call, vm.OpTailCall, allValues)
	} else if register, ok := f.localRegister(only(s.Values)); ok {
		first, count = register, 1
	} else {
		count = f.pushList(s.Values, allValues)
	}
	f.line = s.EndLine
	f.emitReturn(first, count)
}

func only(list []syntax.Expr) syntax.Expr {
	if len(list) != 1 {
		return nil
	}
	return list[0]
}

// emitReturn leaves the upvalues to OpReturn, which closes them by itself.
func (f *function) emitReturn(first, count int) {
	if slices.ContainsFunc(f.scope, variable.isToClose) {
		f.emit(vm.OpClose, 0, 0, 0)
	}
	f.emitN(vm.OpReturn, first, 0, 0, count)
}
