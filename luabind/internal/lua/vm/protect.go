package vm

import (
	"fmt"

	lua "github.com/yuin/gopher-lua"
)

// An error unwinds Go's stack first. The frames of the thread stay as they were, for
// a message handler or a traceback to see, until whatever has caught it drops them.

const (
	// maxHandlerTries bounds a message handler that keeps raising.
	maxHandlerTries    = 10
	handlingFailedText = "error in error handling"
)

// An Error is a raised Lua value, and travels as a Go panic.
type Error struct {
	Value lua.LValue
	// Fatal errors pass through pcall and resume, up to the root thread.
	Fatal bool
	// handled errors go to no message handler.
	handled bool
}

// newError returns an error whose value is text, with no position added.
func newError(text string) *Error { return &Error{Value: lua.LString(text)} }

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
	frame := CurrentFrame(L)
	if frame != nil && frame.Fn.IsG && !frame.hidden() {
		frame = frame.Parent
	}
	panic(newError(frame.visible().Where() + fmt.Sprintf(format, args...)))
}

// Pcall is Lua's pcall. Its status takes the place that the function itself had on the stack.
func Pcall(L *lua.LState) int {
	CheckAny(L, 1)
	s := stackOf(L)
	s.frame.flags |= protects
	return CallThen(L, s.top-s.frame.base-1, pcallReturned)
}

func pcallReturned(L *lua.LState) int {
	s := stackOf(L)
	s.frame.flags &^= protects
	s.array[s.frame.base-1] = lua.LTrue
	return s.top - s.frame.base + 1
}

// Xpcall is Lua's xpcall.
func Xpcall(L *lua.LState) int {
	handler, args := CheckFunction(L, 2), Args(L)
	args[0], args[1] = handler, args[0]
	CurrentFrame(L).flags |= protects | handles
	return CallThen(L, len(args)-2, xpcallReturned)
}

func xpcallReturned(L *lua.LState) int {
	CurrentFrame(L).flags &^= protects
	Args(L)[0] = lua.LTrue
	return L.GetTop()
}

func pcallFailed(*lua.LState) int { return 2 }

// execute is run, with the errors caught that a pcall above floor waits for.
func (s *stack) execute(floor *Frame) {
	for nesting := s.nesting; ; {
		if s.failure == nil {
			if s.attempt(floor); s.failure == nil {
				return
			}
		}
		if s.rt.carrier == nil && nesting == 0 {
			s.nesting = 0
			s.rt.mustMove()
			return
		}
		guard, err := s.failure.guard, s.failure.err
		s.failure = nil
		at, handler := checkpoint{guard.base, nesting, guard}, lua.LValue(nil)
		if guard.flags&handles != 0 {
			at.top, handler = at.top+1, s.array[guard.base]
		}
		guard.flags &^= protects
		err = s.recoverTo(at, err, handler)
		s.push(lua.LFalse, err.Value)
		guard.then = pcallFailed
	}
}

// A failure is an error, and the pcall that has caught it.
type failure struct {
	guard *Frame
	err   *Error
}

func (s *stack) attempt(floor *Frame) {
	returned := false
	defer func() {
		if returned {
			return
		}
		for guard := s.frame; guard != floor; guard = guard.Parent {
			if guard.flags&protects != 0 {
				err := s.caught(recover())
				if err.Fatal {
					panic(err)
				}
				s.failure = &failure{guard, err}
				return
			}
		}
	}()
	s.run(floor)
	returned = true
}

// A checkpoint is what a protected call restores after an error.
type checkpoint struct {
	top, nesting int
	frame        *Frame
}

// PCall is Call in protected mode. After an error the function and its arguments
// are gone. A handler that is not nil sees the stack before it unwinds, and its
// result becomes the error's value.
func PCall(L *lua.LState, nargs, nresults int, handler lua.LValue) *Error {
	s, base := stackOf(L), RuntimeOf(L).window.LocalBase
	at := checkpoint{s.top - nargs - 1, s.nesting, s.frame}
	err := s.try(nargs, nresults)
	if err != nil {
		if err.Fatal {
			panic(err)
		}
		err = s.recoverTo(at, err, handler)
		s.rt.window.LocalBase = base
	}
	return err
}

// PCallPinned is PCall for code that may neither yield nor suspend, such as a finalizer.
func PCallPinned(L *lua.LState, nargs, nresults int, handler lua.LValue) *Error {
	t := RuntimeOf(L).current
	t.pinned++
	t.rt.pinned++
	defer func() {
		t.pinned--
		t.rt.pinned--
	}()
	return PCall(L, nargs, nresults, handler)
}

func (s *stack) try(nargs, nresults int) (err *Error) {
	defer func() {
		if raised := recover(); raised != nil {
			err = s.caught(raised)
		}
	}()
	Call(&s.rt.state, nargs, nresults)
	return nil
}

// caught turns any panic into an Error, so that a fault in Go code costs one task, not the process.
func (s *stack) caught(raised any) *Error {
	isFull := s.top >= s.maxSize
	if s.frame != nil && !s.frame.Fn.IsG {
		s.cover(s.frame)
	}
	if err, ok := raised.(*Error); ok {
		return err
	} else if isFull { // LState.Push has no other way to say so
		return newError(s.frame.visible().Where() + "stack overflow")
	}
	return newError(fmt.Sprintf("%sinternal error: %v", s.frame.visible().Where(), raised))
}

// recoverTo runs the handler, unwinds, and closes the variables that the error leaves behind.
func (s *stack) recoverTo(at checkpoint, err *Error, handler lua.LValue) *Error {
	for {
		if err != nil && handler != nil {
			err = s.handle(err, handler)
		}
		if at.frame != nil && s.frame.depth > at.frame.depth+overflowRoom {
			at.frame.next = nil // frames beyond the limit must not be found ready
		}
		s.closeUpvalues(at.top)
		s.frame, s.nesting = at.frame, at.nesting
		var failure *Error
		for failure == nil && s.mustClose(at.top) {
			cause := lua.LNil
			if err != nil {
				cause = err.Value
			}
			// One copy stays below the call, where the sweep sees it.
			s.top = s.closing[len(s.closing)-1] + 1
			s.push(cause)
			s.pushClose(cause)
			failure = s.try(2, 0)
		}
		if failure == nil {
			s.top = at.top
			return err
		} else if failure.Fatal && !s.thread.closing {
			panic(failure)
		}
		err = failure
	}
}

// isHandlingError is true while a message handler may use the room beyond the limits.
func (s *stack) isHandlingError() bool { return s.maxSize > MaxRegisters }

func (s *stack) handle(err *Error, handler lua.LValue) *Error {
	size := s.maxSize
	s.maxSize = MaxRegisters + overflowRoom*256
	defer func() {
		if s.maxSize = size; len(s.array) > size {
			s.array = s.array[:size:size]
		}
	}()
	for range maxHandlerTries {
		if err.handled {
			return err
		} else if !s.hold(s.top + 2) {
			break
		}
		s.push(handler, err.Value)
		if err = s.try(1, 1); err == nil {
			return &Error{Value: s.array[s.top-1]}
		} else if err.Fatal {
			panic(err)
		}
	}
	return newError(handlingFailedText)
}
