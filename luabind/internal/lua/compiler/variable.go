package compiler

import (
	lua "github.com/yuin/gopher-lua"

	"luanet/luabind/internal/lua/syntax"
	"luanet/luabind/internal/lua/vm"
)

// localRegister returns the register of e if e is a local of this function.
func (f *function) localRegister(e syntax.Expr) (int, bool) {
	name, ok := withoutParens(e).(*syntax.Name)
	if !ok {
		return 0, false
	}
	register, ok := f.registers[name.Local]
	return register, ok
}

// upvalueOf returns the variable that e names if it belongs to an outer function, and numbers it.
func (f *function) upvalueOf(e syntax.Expr) *syntax.Local {
	name, ok := e.(*syntax.Name)
	if !ok || name.Local == nil || name.Local.Owner == f.node || f.fold(e) != nil {
		return nil
	}
	f.upvalue(name.Local)
	return name.Local
}

// upvalue returns the index of an outer variable. As in Lua, they are numbered by first mention.
func (f *function) upvalue(local *syntax.Local) int {
	index, ok := f.upvalueIndex[local]
	if !ok {
		if index = len(f.upvalues); index == maxUpvalues {
			f.failLimit("upvalues", maxUpvalues)
		}
		f.upvalues, f.upvalueIndex[local] = append(f.upvalues, local), index
	}
	return index
}

func (f *function) nameInto(e *syntax.Name, to int) {
	f.line = e.Line
	if e.Local == nil {
		f.load(f.field(globalParts(e)), to)
	} else if register, ok := f.registers[e.Local]; ok {
		f.move(to, register)
	} else {
		f.emit(vm.OpGetUpvalue, to, f.upvalue(e.Local), 0)
	}
}

// globalParts spells a global out as _ENV and a key.
func globalParts(e *syntax.Name) (object, key syntax.Expr) {
	return &syntax.Name{Span: e.Span, Name: e.Env.Name, Local: e.Env}, &syntax.String{Span: e.Span, Value: e.Name}
}

// place is a table entry whose table and key have been evaluated.
type place struct {
	objectExpr, keyExpr syntax.Expr
	object              int
	key                 operand
	// late is set if the table is an upvalue, which Lua reads only when the entry is used.
	late bool
}

func (f *function) field(object, key syntax.Expr) place {
	p := place{objectExpr: object, keyExpr: key, late: f.upvalueOf(object) != nil}
	if !p.late {
		p.object = f.register(object)
	}
	p.key = f.operand(key)
	return p
}

func (p *place) isNamed() bool {
	_, ok := p.key.constant.(lua.LString)
	return ok
}

func (f *function) fetchTable(p *place) {
	if p.late {
		p.object, p.late = f.push(p.objectExpr), false
	}
}

func (f *function) load(p place, to int) {
	code, object, third := vm.OpGetIndex, p.object, p.key.register
	switch {
	case p.late && p.isNamed():
		table := f.upvalueOf(p.objectExpr)
		code, object, third = vm.OpGetGlobal, f.upvalue(table), bit(table.Name == "_ENV")
	case p.late:
		code, object = vm.OpGetOuter, f.upvalue(f.upvalueOf(p.objectExpr))
	case p.isNamed():
		code = vm.OpGetField
	}
	f.line = p.keyExpr.Where().EndLine
	f.name(f.emitK(code, to, object, third, p.key.constant), f.describe(p.objectExpr))
}

// storeAt reports a fault at the given line.
func (f *function) storeAt(p place, value operand, line int) int {
	defer f.release(f.free)
	code, object := vm.OpSetField, p.object
	if !p.isNamed() {
		key := f.inRegister(p.key)
		f.line = line
		return f.emitK(vm.OpSetIndex, object, key, value.register, value.constant)
	} else if p.late {
		code, object = vm.OpSetGlobal, f.upvalue(f.upvalueOf(p.objectExpr))
	}
	register := f.inRegister(value)
	f.line = line
	return f.emitK(code, object, 0, register, p.key.constant)
}

// target is the left side of an assignment: a variable or, if that is nil, a table entry.
type target struct {
	variable *syntax.Local
	place
}

func (f *function) target(e syntax.Expr) target {
	if index, ok := e.(*syntax.Index); ok {
		p := f.field(index.Object, index.Key)
		if !p.isNamed() {
			f.fetchTable(&p)
		}
		return target{place: p}
	}
	name := e.(*syntax.Name)
	if name.Local == nil {
		return target{place: f.field(globalParts(name))}
	}
	f.upvalueOf(name)
	return target{variable: name.Local}
}

// assignOne evaluates e and stores it. A fault in the store is reported at the given line.
func (f *function) assignOne(t target, e syntax.Expr, line int) {
	defer f.release(f.free)
	if register, ok := f.registers[t.variable]; ok {
		f.into(e, register)
	} else {
		f.store(t, f.operand(e), line)
	}
}

func (f *function) store(t target, value operand, line int) {
	if t.variable == nil {
		f.name(f.storeAt(t.place, value, line), f.describe(t.objectExpr))
		return
	}
	defer f.release(f.free)
	from := f.inRegister(value)
	f.line = line
	if register, ok := f.registers[t.variable]; ok {
		f.move(register, from)
	} else {
		f.emit(vm.OpSetUpvalue, from, f.upvalue(t.variable), 0)
	}
}

// assign stores from right to left, as Lua does, once all targets and values are evaluated.
func (f *function) assign(s *syntax.Assign) {
	targets := make([]target, len(s.Targets))
	for i, e := range s.Targets {
		targets[i] = f.target(e)
		if targets[i].variable == nil {
			f.shield(&targets[i].place, s.Targets[i+1:])
		}
	}
	base, last := f.free, len(targets)-1
	if len(s.Values) == len(targets) {
		for _, e := range s.Values[:last] {
			f.push(e)
		}
		f.assignOne(targets[last], s.Values[last], s.EndLine)
		last--
	} else {
		f.pushList(s.Values, len(targets))
	}
	for i := last; i >= 0; i-- {
		f.store(targets[i], operand{register: base + i}, s.EndLine)
	}
}

// shield copies the table or key of a place if it is a variable that is assigned before the place is.
func (f *function) shield(p *place, assignedFirst []syntax.Expr) {
	for _, e := range assignedFirst {
		if register, ok := f.localRegister(e); ok {
			if !p.late && p.object == register {
				p.object = f.push(e)
			}
			if p.key == (operand{register: register}) {
				p.key.register = f.push(e)
			}
		} else if name, ok := e.(*syntax.Name); ok && p.late && name.Local == f.upvalueOf(p.objectExpr) {
			f.fetchTable(p)
		}
	}
}
