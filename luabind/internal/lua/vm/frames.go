package vm

// frameStacker has the methods of gopher-lua's private callFrameStack, so the VM
// can call ours through it. Its own stacks are either fixed in size or unsafe to unwind.
type frameStacker interface {
	Push(Frame)
	Pop() *Frame
	Last() *Frame
	SetSp(int)
	Sp() int
	At(int) *Frame
	IsFull() bool
	IsEmpty() bool
	FreeAll()
}

// A frameStack grows by doubling. Frames never move, since the VM points at them.
type frameStack struct {
	frames    []*Frame
	sp        int
	limit     int
	registers *registry
}

func (s *frameStack) grow(n int) {
	chunk := make([]Frame, n)
	s.frames = append(make([]*Frame, 0, len(s.frames)+n), s.frames...)
	for i := range chunk {
		s.frames = append(s.frames, &chunk[i])
	}
	// The VM grows registers by a fixed step, which would make deep recursion quadratic.
	s.registers.growBy = len(s.registers.array)
}

func (s *frameStack) Push(frame Frame) {
	if s.sp == len(s.frames) {
		s.grow(s.sp)
	}
	// Field by field: a copy of the whole would read back what the caller is still writing, and stall.
	top := s.frames[s.sp]
	top.Fn, top.Parent = frame.Fn, frame.Parent
	top.Pc, top.Base, top.LocalBase, top.ReturnBase = frame.Pc, frame.Base, frame.LocalBase, frame.ReturnBase
	top.Idx, top.NArgs, top.NRet, top.TailCall = s.sp, frame.NArgs, frame.NRet, frame.TailCall
	s.sp++
}

func (s *frameStack) Pop() *Frame {
	s.sp--
	return s.frames[s.sp]
}

func (s *frameStack) Last() *Frame {
	if s.sp == 0 {
		return nil
	}
	return s.frames[s.sp-1]
}

func (s *frameStack) SetSp(sp int)     { s.sp = sp }
func (s *frameStack) Sp() int          { return s.sp }
func (s *frameStack) At(sp int) *Frame { return s.frames[sp] }
func (s *frameStack) IsFull() bool     { return s.sp >= s.limit }
func (s *frameStack) IsEmpty() bool    { return s.sp == 0 }
func (s *frameStack) FreeAll()         {}

// The linker drops a method unless it sees a call through an interface with the
// same signature, and the VM's signatures name its own frame type.
//
//go:noinline
func keepMethods(s frameStacker) {
	s.Push(Frame{})
	_, _, _, _ = s.Last(), s.At(0), s.IsFull(), s.IsEmpty()
	s.Pop()
	s.SetSp(s.Sp())
	s.FreeAll()
}

func init() { keepMethods(newState().stack) }
