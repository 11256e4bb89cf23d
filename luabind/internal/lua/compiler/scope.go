package compiler

import (
	"slices"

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
	for _, local := range locals {
		register := len(f.scope)
		f.registers[local], f.depths[local] = register, register+1
		f.scope = append(f.scope, variable{local: local, debug: len(f.locals)})
		f.locals = append(f.locals, vm.LocalVar{Name: f.unit.intern(local.Name), Register: register, StartPc: len(f.code)})
	}
	for i, local := range locals {
		if local.Attribute == syntax.Close {
			f.emitK(vm.OpMarkClose, first+i, 0, 0, f.unit.text(local.Name))
		}
	}
}

func (f *function) depthAt(s *syntax.Label) int { return f.depths[s.Scope] }

// endScope ends the variables beyond a depth.
func (f *function) endScope(depth int) {
	f.leave(depth)
	f.forget(depth)
}

func (f *function) forget(depth int) {
	for _, v := range f.scope[depth:] {
		f.locals[v.debug].EndPc = len(f.code)
	}
	f.scope = f.scope[:depth]
	f.release(depth)
}

// leave emits what must happen when control leaves the variables beyond a depth.
func (f *function) leave(depth int) {
	if f.mustClose(depth) {
		f.emit(vm.OpClose, depth, 0, 0)
	}
}

func (v variable) isCaptured() bool { return v.local.Captured }
func (v variable) isToClose() bool  { return v.loopValue || v.local.Attribute == syntax.Close }

func (f *function) mustClose(depth int) bool {
	return slices.ContainsFunc(f.scope[depth:], func(v variable) bool { return v.isCaptured() || v.isToClose() })
}

func (f *function) jump(to *label) { f.jumpAbove(len(f.scope), to) }
