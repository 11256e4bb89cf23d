package vm

import lua "github.com/yuin/gopher-lua"

const (
	maxFrames = 200_000
	// MaxRegisters bounds one thread's stack, and so the values in one call.
	MaxRegisters = 1_000_000
	// overflowRoom is the frames lent to a message handler after a stack overflow.
	overflowRoom = 200

	// A new state is sized for a handler that calls a function that waits.
	initialFrames    = 6
	initialRegisters = 32
	numbersPerPage   = 32
)

// A state is a gopher-lua LState with the stacks that it runs on.
type state struct {
	stateFields
	registers registry
	frames    frameStack
	numbers   allocator

	rt      *Runtime
	thread  *Thread
	closing []toClose
	nesting int // calls in progress from Go into Lua
	cursor  int // where Next last stood in a table's keys
	// faultRepeats is set between the two errors that the VM raises for one comparison.
	faultRepeats bool
}

func newState() *state {
	s := &state{}
	s.numbers.size = numbersPerPage
	s.registers = registry{
		array: make([]lua.LValue, initialRegisters), growBy: initialRegisters, maxSize: MaxRegisters, alloc: &s.numbers,
	}
	s.frames = frameStack{limit: maxFrames, registers: &s.registers}
	s.frames.grow(initialFrames)
	s.reg, s.stack, s.alloc = &s.registers, &s.frames, &s.numbers
	// Without this flag the VM closes every upvalue of the thread on an error.
	s.hasErrorFunc = true
	s.Panic = fault
	s.wire()
	return s
}

// reset drops all references, so that a pooled state keeps no service alive.
func (s *state) reset() {
	s.unwind(0, nil)
	for _, frame := range s.frames.frames {
		if frame.Fn == nil {
			break
		}
		frame.Fn = nil
	}
	s.G, s.ctx, s.rt, s.thread, s.closing, s.nesting = nil, nil, nil, nil, nil, 0
}

// unwind drops the calls above frame and the registers from base up.
func (s *state) unwind(base int, frame *Frame) {
	link := &s.uvcache
	for *link != nil && (*link).index < base {
		link = &(*link).next
	}
	for open := *link; open != nil; open = open.next {
		open.value, open.closed = s.registers.array[open.index], true
		if open.value == nil {
			open.value = lua.LNil
		}
	}
	*link = nil
	s.returnTo(frame)
	if base < s.registers.top {
		clear(s.registers.array[base:s.registers.top])
		s.registers.top = base
	}
}

func (s *state) returnTo(frame *Frame) {
	s.currentFrame, s.frames.sp = frame, 0
	if frame != nil {
		s.frames.sp = frame.Idx + 1
	}
}

// Args returns the running Go function's stack in place. A push or a call may move it.
func Args(L *lua.LState) []lua.LValue {
	s := stateOf(L)
	if s.currentFrame == nil {
		return s.registers.array[:s.registers.top]
	}
	return s.registers.array[s.currentFrame.LocalBase:s.registers.top]
}

// Reserve makes room for n more values in one step, or reports that they cannot fit.
func Reserve(L *lua.LState, n int) bool {
	r := &stateOf(L).registers
	if n <= len(r.array)-r.top {
		return true
	}
	if n > r.maxSize-r.top {
		return false
	}
	grown := make([]lua.LValue, min(max(r.top+n+initialRegisters, 2*len(r.array)), r.maxSize))
	copy(grown, r.array[:r.top])
	r.array = grown
	return true
}

// Return pushes values and returns their count, as a Go function's last statement.
func Return(L *lua.LState, values ...lua.LValue) int {
	r := &stateOf(L).registers
	if len(values) > len(r.array)-r.top && !Reserve(L, len(values)) {
		Raise(L, "stack overflow")
	}
	for _, value := range values {
		r.array[r.top] = value
		r.top++
	}
	return len(values)
}
