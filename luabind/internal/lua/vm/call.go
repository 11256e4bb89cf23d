package vm

import (
	"fmt"

	lua "github.com/yuin/gopher-lua"
)

const (
	// maxNesting bounds calls from Go into Lua on one thread, and so its Go stack. Lua's bound is 200.
	maxNesting   = 1000
	maxMetaChain = 2000
	// maxHandlerTries bounds a message handler that keeps raising.
	maxHandlerTries = 10
)

// An Error is a raised Lua value, and travels as a Go panic.
type Error struct {
	Value lua.LValue
	// Fatal errors pass through pcall and resume, up to the root thread.
	Fatal bool
}

// NewError returns an error whose value is text, with no position added.
func NewError(text string) *Error { return &Error{Value: lua.LString(text)} }

func (e *Error) Error() string {
	if text, ok := ToString(e.Value); ok {
		return text
	}
	return fmt.Sprintf("(error object is a %s value)", TypeName(e.Value))
}

// Throw raises value as it is.
func Throw(value lua.LValue) { panic(&Error{Value: value}) }

// Raise raises a message that begins with the file and line of the calling Lua
// code. It never returns; the result lets a Go function end with it.
func Raise(L *lua.LState, format string, args ...any) int {
	frame := stateOf(L).currentFrame
	if frame != nil && frame.Fn.IsG && !frame.hidden() {
		frame = frame.Parent
	}
	panic(NewError(frame.visible().Where() + fmt.Sprintf(format, args...)))
}

// Call calls the function below the top nargs values, and leaves nresults
// (or lua.MultRet) results in their place. The callee may yield.
func Call(L *lua.LState, nargs, nresults int) {
	s := stateOf(L)
	if _, ok := s.registers.array[s.registers.top-nargs-1].(*lua.LFunction); !ok {
		nargs = resolveCall(L, nargs)
	}
	if s.nesting++; s.nesting > maxNesting+s.frames.limit-maxFrames {
		Raise(L, "C stack overflow")
	}
	L.Call(nargs, nresults)
	s.nesting--
}

func resolveCall(L *lua.LState, nargs int) int {
	at := L.GetTop() - nargs
	for tries := 0; L.Get(at).Type() != lua.LTFunction; tries++ {
		handler := Metafield(L, L.Get(at), "__call")
		if handler == lua.LNil {
			stateOf(L).cannotCall(L.Get(at))
		} else if tries == maxMetaChain {
			Raise(L, "'__call' chain too long; possible loop")
		}
		L.Insert(handler, at)
		nargs++
	}
	return nargs
}

// Apply calls fn with args and returns its first result.
func Apply(L *lua.LState, fn lua.LValue, args ...lua.LValue) lua.LValue {
	L.Push(fn)
	Call(L, Return(L, args...), 1)
	r := &stateOf(L).registers
	r.top--
	result := r.array[r.top]
	r.array[r.top] = nil
	return result
}

// A checkpoint is what a protected call restores after an error.
type checkpoint struct {
	base, closing, nesting int
	frame                  *Frame
}

// PCall is Call in protected mode. After an error the function and its arguments
// are gone. A handler that is not nil sees the stack before it unwinds, and its
// result becomes the error's value.
func PCall(L *lua.LState, nargs, nresults int, handler lua.LValue) *Error {
	s := stateOf(L)
	at := checkpoint{s.registers.top - nargs - 1, len(s.closing), s.nesting, s.currentFrame}
	if err := s.try(nargs, nresults); err != nil {
		if err.Fatal {
			panic(err)
		}
		return s.recoverTo(at, err, handler)
	}
	return nil
}

// PCallPinned is PCall for code that may neither yield nor suspend, such as a finalizer.
func PCallPinned(L *lua.LState, nargs, nresults int, handler lua.LValue) *Error {
	t := stateOf(L).thread
	t.pinned++
	t.rt.pinned++
	defer func() {
		t.pinned--
		t.rt.pinned--
	}()
	return PCall(L, nargs, nresults, handler)
}

func (s *state) try(nargs, nresults int) (err *Error) {
	defer func() {
		if raised := recover(); raised != nil {
			err = s.caught(raised)
		}
	}()
	Call(s.lua(), nargs, nresults)
	return nil
}

// caught turns any panic into an Error, so that a fault in Go code costs one task, not the process.
func (s *state) caught(raised any) *Error {
	s.returnTo(s.currentFrame)
	if err, ok := raised.(*Error); ok {
		return err
	}
	return NewError(s.currentFrame.visible().Where() + describePanic(s, raised))
}

// recoverTo runs the handler, unwinds, and closes the variables that the error leaves behind.
func (s *state) recoverTo(at checkpoint, err *Error, handler lua.LValue) *Error {
	for {
		if err != nil && handler != nil {
			err = s.handle(err, handler)
		}
		s.unwind(at.base, at.frame)
		s.nesting = at.nesting
		failed := false
		for !failed && len(s.closing) > at.closing {
			cause := lua.LNil
			if err != nil {
				cause = err.Value
			}
			// One copy stays below the call, where the sweep sees it.
			s.lua().Push(cause)
			s.pushClose(cause)
			if next := s.try(2, 0); next == nil {
				s.lua().Pop(1)
			} else if next.Fatal && !s.thread.closing {
				panic(next)
			} else {
				err, failed = next, true
			}
		}
		if !failed {
			return err
		}
	}
}

func (s *state) handle(err *Error, handler lua.LValue) *Error {
	limit, size := s.frames.limit, s.registers.maxSize
	s.frames.limit, s.registers.maxSize = maxFrames+overflowRoom, MaxRegisters+overflowRoom*256
	defer func() { s.frames.limit, s.registers.maxSize = limit, size }()
	for range maxHandlerTries {
		if !Reserve(s.lua(), 2) {
			break
		}
		Return(s.lua(), handler, err.Value)
		if err = s.try(1, 1); err == nil {
			return &Error{Value: s.lua().Get(-1)}
		} else if err.Fatal {
			panic(err)
		}
	}
	return NewError("error in error handling")
}
