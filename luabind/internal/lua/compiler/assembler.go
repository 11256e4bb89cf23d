package compiler

import (
	lua "github.com/yuin/gopher-lua"

	"luanet/luabind/internal/lua/vm"
)

// label is the target of jumps.
type label struct {
	pc      int
	bound   bool  // pc is known
	waiting []int // jumps emitted before it was bound
}

// assembler collects the instructions of one function.
type assembler struct {
	code  []vm.Instruction
	lines []int32
	line  int // of the instructions being emitted
}

// An operand is a constant or, if that is nil, a register.
type operand struct {
	register int
	constant lua.LValue
}

func (a *assembler) emit(code vm.Opcode, argA, argB, argC int) int {
	a.code = append(a.code, vm.Instruction{Code: code, A: uint8(argA), B: uint8(argB), C: uint8(argC)})
	a.lines = append(a.lines, int32(a.line))
	return len(a.code) - 1
}

func (a *assembler) emitN(code vm.Opcode, argA, argB, argC, n int) int {
	pc := a.emit(code, argA, argB, argC)
	a.code[pc].N = int32(n)
	return pc
}

func (a *assembler) emitK(code vm.Opcode, argA, argB, argC int, constant lua.LValue) int {
	pc := a.emit(code, argA, argB, argC)
	a.code[pc].K = constant
	return pc
}

func (a *assembler) move(to, from int) {
	if to != from {
		a.emit(vm.OpMove, to, from, 0)
	}
}

// jumpAbove goes either way. Only this and the ends of for loops go backward, where the loop burns fuel.
func (a *assembler) jumpAbove(live int, to *label) {
	if to.bound {
		a.jumpBack(vm.OpLoop, live, 0, to)
	} else {
		a.aim(a.emit(vm.OpJump, 0, 0, 0), to)
	}
}

func (a *assembler) jumpBack(code vm.Opcode, argA, argB int, to *label) {
	a.emitN(code, argA, argB, 0, to.pc-len(a.code)-1)
}

// aim makes the instruction at pc jump to a label that is yet to be bound.
func (a *assembler) aim(pc int, to *label) { to.waiting = append(to.waiting, pc) }

// bind places a label at the next instruction.
func (a *assembler) bind(l *label) {
	l.pc, l.bound = len(a.code), true
	for _, pc := range l.waiting {
		a.code[pc].N = int32(l.pc - pc - 1)
	}
	l.waiting = nil
}

// shortenJumps makes each jump that lands on another go on to its target.
func (a *assembler) shortenJumps() {
	for pc := len(a.code) - 1; pc >= 0; pc-- {
		if in := &a.code[pc]; in.Code == vm.OpJump {
			if next := a.code[pc+1+int(in.N)]; next.Code == vm.OpJump || next.Code == vm.OpLoop && in.N+1+next.N < 0 {
				in.Code, in.A, in.N = next.Code, next.A, in.N+1+next.N
			}
		}
	}
}
