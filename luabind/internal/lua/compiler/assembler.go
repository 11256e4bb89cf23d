package compiler

import lua "github.com/yuin/gopher-lua"

// The layout of an instruction: opcode (6 bits), A (8), then C (9) and B (9), or Bx (18).
const (
	maxOperand  = 1<<9 - 1
	maxBx       = 1<<18 - 1
	maxJump     = maxBx >> 1
	constantBit = 1 << 8 // in B or C: the rest is the index of a constant, not a register

	// relaySpacing is how much code may pass before jumps get a relay. The rest of a jump's range
	// is slack for the relays themselves and for code that offers no place for one.
	relaySpacing = maxJump / 2
)

// label is the target of jumps.
type label struct {
	pc      int   // where it is, or its latest relay
	bound   bool  // pc is known
	open    bool  // code still to come may jump back to it
	waiting []int // jumps emitted before it was bound
}

// assembler collects the instructions of one function.
type assembler struct {
	code  []uint32
	lines []int
	line  int // of the instructions being emitted

	// The latest formula ends at formulaEnd, which is 0 once it may not grow.
	formulaEnd int

	stepRun   int      // how many instructions at the end of code are steps that a formula may take over
	moveRun   int      // how many instructions at the end of code are one run of moves
	labels    []*label // those that may need a relay
	lastRelay int
	tooFar    bool // some jump did not fit
}

func (a *assembler) word(word uint32) int {
	a.code, a.lines = append(a.code, word), append(a.lines, a.line)
	a.moveRun, a.stepRun = 0, 0
	return len(a.code) - 1
}

func (a *assembler) emit(op, argA, argB, argC int) int {
	return a.word(uint32(op)<<26 | uint32(argA<<18|argC<<9|argB))
}

func (a *assembler) emitBx(op, argA, argBx int) int {
	return a.word(uint32(op)<<26 | uint32(argA<<18|argBx))
}

// move copies a register. The VM does a run of moves in one dispatch, and as the later ones stay
// whole instructions, a jump may land among them.
func (a *assembler) move(to, from int) {
	if to == from {
		return
	}
	run := a.moveRun
	pc := a.emit(lua.OP_MOVE, to, from, 0)
	if run == 0 || run == maxOperand || a.lines[pc-1] != a.line {
		a.moveRun = 1
		return
	}
	const keep = 0xff<<18 | maxOperand
	a.code[pc-run] = uint32(lua.OP_MOVEN)<<26 | uint32(run<<9) | a.code[pc-run]&keep
	a.moveRun = run + 1
}

func (a *assembler) jump(to *label) { a.jumpWith(lua.OP_JMP, 0, to) }

func (a *assembler) jumpWith(op, argA int, to *label) {
	pc := a.emitBx(op, argA, maxJump)
	if to.bound {
		a.aim(pc, to.pc)
		return
	}
	if len(to.waiting) == 0 {
		a.labels = append(a.labels, to)
	}
	to.waiting = append(to.waiting, pc)
}

func (a *assembler) aim(pc, target int) {
	distance := target - pc - 1
	if distance < -maxJump || distance > maxJump {
		a.tooFar = true
		return
	}
	a.code[pc] = a.code[pc]&^maxBx | uint32(distance+maxJump)
}

// bind places a label at the next instruction, for the jumps emitted so far.
func (a *assembler) bind(l *label) {
	l.pc, l.bound, a.formulaEnd, a.stepRun = len(a.code), true, 0, 0
	for _, pc := range l.waiting {
		a.aim(pc, l.pc)
	}
	l.waiting = nil
}

// bindOpen is bind for a label that later code jumps back to, until its open flag is cleared.
func (a *assembler) bindOpen(l *label) {
	if len(l.waiting) == 0 {
		a.labels = append(a.labels, l)
	}
	a.bind(l)
	l.open = true
}

// relay keeps jumps in range in a long function: every so often, each jump that crosses this point
// lands here and jumps on. It may be called between any two independent instructions.
func (a *assembler) relay() {
	if len(a.code)-a.lastRelay < relaySpacing {
		return
	}
	crossing := a.labels
	a.labels = nil
	over := a.emitBx(lua.OP_JMP, 0, maxJump)
	for _, l := range crossing {
		switch {
		case l.open:
			a.jump(l)
			a.bindOpen(l)
			l.pc--
		case !l.bound:
			a.bind(l)
			l.bound = false
			a.jump(l)
		}
	}
	a.aim(over, len(a.code))
	a.lastRelay = len(a.code)
}

// shortenJumps aims each jump that lands on another at the final target, if that is in range.
func (a *assembler) shortenJumps() {
	const maxHops = 4 // jumps may form a cycle
	isJump := func(pc int) bool { return int(a.code[pc]>>26) == lua.OP_JMP }
	target := func(pc int) int { return pc + 1 + int(a.code[pc]&maxBx) - maxJump }
	for pc := range a.code {
		for hops := 0; hops < maxHops && isJump(pc) && isJump(target(pc)); hops++ {
			if final := target(target(pc)); max(final-pc, pc-final) < maxJump {
				a.aim(pc, final)
			}
		}
	}
}
