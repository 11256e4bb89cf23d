package vm

import lua "github.com/yuin/gopher-lua"

const (
	maxFrames = 200_000
	// MaxRegisters bounds one thread's stack, and so the values in one call.
	MaxRegisters = 1_000_000
	// overflowRoom is the frames lent to a message handler after a stack overflow.
	overflowRoom = 200
	// initialRegisters are enough for a handler that calls a function that waits.
	initialRegisters = 24
)

// A stack is the registers and frames of a thread that has started. Its top is
// kept only while a Go function runs, and after an instruction that leaves all its values.
type stack struct {
	registry
	frame, bottom *Frame
	open          *upvalue // the highest first
	closing       []int    // where the live <close> variables are
	failure       *failure // caught, and to be handled on a carrier
	nesting       int      // calls in progress from Go into Lua

	rt     *Runtime
	thread *Thread
}

// A Frame is one call on a thread's stack. Frames form a list that is used again by later calls.
type Frame struct {
	Fn           *lua.LFunction
	Parent, next *Frame
	// then is what a Go function does when its frame is next on top.
	then    lua.LGFunction
	at      *Instruction // what a Lua function is running; the loop notes that only where it may be asked
	base    int
	results int32 // where they go
	extra   int32 // arguments for ..., or all that a Go function was last entered with
	depth   int32
	want    int16
	flags   frameFlags
}

type frameFlags uint16

const (
	returnsToGo frameFlags = 1 << iota // the loop ends when this frame does
	tailCalled
	protects // it is a pcall
	handles  // and has a message handler in its first register
	watched  // its call has been reported
)

// Depth counts the frames below f.
func (f *Frame) Depth() int { return int(f.depth) }

// IsTailCall reports whether the function took the place of its caller.
func (f *Frame) IsTailCall() bool { return f.flags&tailCalled != 0 }

// WantsResults reports whether the caller of the running Go function uses what it returns.
func WantsResults(L *lua.LState) bool { return CurrentFrame(L).want != 0 }

func newStack() *stack {
	return &stack{registry: registry{array: make([]lua.LValue, initialRegisters), growBy: initialRegisters, maxSize: MaxRegisters}}
}

// reset drops all references, so that a pooled stack keeps no service alive.
func (s *stack) reset() {
	clear(s.array)
	for f := s.bottom; f != nil && f.Fn != nil; f = f.next {
		f.Fn, f.then, f.at = nil, nil, nil
	}
	s.failure = nil
	s.frame, s.top, s.closing, s.nesting, s.rt, s.thread = nil, 0, nil, 0, nil, nil
}

func (s *stack) registers() []lua.LValue { return s.array[s.frame.base:len(s.array):len(s.array)] }

func (f *Frame) upvalue(index uint8) *lua.LValue { return upvalueOf(f.Fn.Upvalues[index]).place() }

// cover puts the top above a Lua frame's registers, so that Go code can push.
func (s *stack) cover(f *Frame) { s.top = f.base + int(f.Fn.Proto.NumUsedRegisters) }

// hold makes the stack at least that long, or reports that it may not be.
func (s *stack) hold(size int) bool {
	if size > s.maxSize {
		return false
	}
	if size > len(s.array) {
		grown := make([]lua.LValue, min(max(size, len(s.array)+len(s.array)/2), s.maxSize))
		copy(grown, s.array)
		s.array, s.growBy = grown, len(grown)
	}
	return true
}

func (s *stack) mustHold(size int) {
	if size > len(s.array) && !s.hold(size) {
		s.overflow()
	}
}

func (s *stack) overflow() {
	if s.isHandlingError() {
		panic(&Error{Value: lua.LString(handlingFailedText), handled: true})
	}
	Raise(&s.rt.state, "stack overflow")
}

func (s *stack) push(values ...lua.LValue) {
	s.mustHold(s.top + len(values))
	for _, value := range values {
		s.array[s.top] = value
		s.top++
	}
}

// pushFrame returns the new top frame, for the caller to fill in.
func (s *stack) pushFrame() *Frame {
	link, depth := &s.bottom, int32(0)
	if s.frame != nil {
		link, depth = &s.frame.next, s.frame.depth+1
	}
	if *link == nil {
		if depth >= maxFrames+overflowRoom || depth >= maxFrames && !s.isHandlingError() {
			s.overflow()
		}
		*link = &Frame{Parent: s.frame, depth: depth}
	}
	s.frame = *link
	return s.frame
}

func stackOf(L *lua.LState) *stack { return RuntimeOf(L).stack }

// Args returns the running Go function's stack in place. A push or a call may move it.
func Args(L *lua.LState) []lua.LValue {
	rt := RuntimeOf(L)
	return rt.stack.array[rt.window.LocalBase:rt.stack.top]
}

// Reserve makes room for n more values in one step, or reports that they cannot fit.
func Reserve(L *lua.LState, n int) bool {
	s := stackOf(L)
	return n <= s.maxSize && s.hold(s.top+n)
}

// Return pushes values and returns their count, as a Go function's last statement.
func Return(L *lua.LState, values ...lua.LValue) int {
	stackOf(L).push(values...)
	return len(values)
}
