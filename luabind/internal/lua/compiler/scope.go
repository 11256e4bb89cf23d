package compiler

import (
	"slices"

	lua "github.com/yuin/gopher-lua"

	"luanet/luabind/internal/lua/syntax"
	"luanet/luabind/internal/lua/vm"
)

// variable is a register that is in scope. A depth is a count of them.
type variable struct {
	local *syntax.Local
	debug int // its index in function.locals
	// loopValue marks the closing value of a generic for, which is nearly always nil.
	loopValue bool
}

// declare brings locals into scope, in the reserved registers that follow the last variable.
func (f *function) declare(locals ...*syntax.Local) {
	first := len(f.scope)
	f.stepRun = 0 // a formula would move them past the start of these scopes
	for _, local := range locals {
		register := len(f.scope)
		f.registers[local], f.depths[local] = register, register+1
		f.scope = append(f.scope, variable{local: local, debug: len(f.locals)})
		f.locals = append(f.locals, vm.LocalVar{Name: f.unit.intern(local.Name), Register: register, StartPc: len(f.code)})
	}
	for i, local := range locals {
		if local.Attribute == syntax.Close {
			f.markToClose(first + i)
		}
	}
}

func (f *function) markToClose(register int) {
	base := f.pushConstant(vm.OpMarkClose)
	f.pushConstant(lua.LNumber(register))
	f.pushConstant(lua.LString(f.scope[register].local.Name))
	f.emit(lua.OP_CALL, base, 3, 1)
	f.release(base)
}

func (f *function) depthAt(s *syntax.Label) int { return f.depths[s.Scope] }

// endScope ends the variables beyond a depth.
func (f *function) endScope(depth int) {
	f.leave(depth)
	f.forget(depth)
}

func (f *function) forget(depth int) {
	f.stepRun = 0
	for _, v := range f.scope[depth:] {
		f.locals[v.debug].EndPc = len(f.code)
	}
	f.scope = f.scope[:depth]
	f.release(depth)
}

// leave emits what must happen when control leaves the variables beyond a depth.
func (f *function) leave(depth int) {
	if slices.ContainsFunc(f.scope[depth:], variable.isCaptured) {
		f.emit(lua.OP_CLOSE, depth, 0, 0)
	}
	f.closeVariables(depth)
}

func (v variable) isCaptured() bool { return v.local.Captured }
func (v variable) isToClose() bool  { return v.loopValue || v.local.Attribute == syntax.Close }

func (f *function) mustClose(depth int) bool {
	return slices.ContainsFunc(f.scope[depth:], func(v variable) bool { return v.isCaptured() || v.isToClose() })
}

// closeVariables calls __close on the variables beyond a depth.
func (f *function) closeVariables(depth int) {
	for register := len(f.scope) - 1; register >= depth; register-- {
		if f.scope[register].isToClose() {
			f.ifSet(register, func() {
				base := f.pushCloser(register)
				f.emit(lua.OP_CALL, base, 2, 1)
				f.release(base)
			})
		}
	}
}

// pushCloser begins a call that closes the variables from a register up, and returns its other arguments.
func (f *function) pushCloser(register int) int {
	base := f.pushConstant(vm.OpClose)
	f.pushConstant(lua.LNumber(register))
	return base
}

// ifSet emits code that runs only if a register holds neither nil nor false.
func (f *function) ifSet(register int, emit func()) {
	var skip label
	f.emit(lua.OP_TEST, register, 0, 0)
	f.jump(&skip)
	emit()
	f.bind(&skip)
}
