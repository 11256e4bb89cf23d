package host

import (
	"fmt"
	"log/slog"
	"strings"

	lua "github.com/yuin/gopher-lua"

	"luanet/core"
	"luanet/luabind/internal/lua/vm"
)

// These keep an error from growing without end as it travels back along a chain of calls.
const (
	maxReasonBytes    = 4 << 10
	maxTracebackBytes = 16 << 10
	maxCommandBytes   = 64
)

// A Fault is an error that no Lua code caught.
type Fault struct {
	Text, Traceback string
	// Answered is true if a caller got it as a failed call.
	Answered bool
}

func (f *Fault) Error() string { return strings.TrimSuffix(f.Text+"\n"+f.Traceback, "\n") }

func clip(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	return strings.ToValidUTF8(text[:limit/2]+" ... "+text[len(text)-limit/2:], "")
}

func askedFor(command lua.LValue) string {
	if name, ok := command.(lua.LString); ok && len(name) <= maxCommandBytes {
		return fmt.Sprintf(", asked for %q,", string(name))
	}
	return ""
}

// RaiseFailure raises "call failed" in the running task. callee is for a failure that names none.
func (s *Service) RaiseFailure(callee string, command lua.LValue, failure *core.Failure) {
	if failure.Callee != "" {
		callee = "service " + failure.Callee
	}
	text := fmt.Sprintf("call failed: %s%s %s", callee, askedFor(command), failure.Reason)
	if failure.Traceback != "" {
		notes := s.running.note()
		notes.cause, notes.causeText = failure, text
	}
	vm.Throw(lua.LString(text))
}

// raised ends a task that has failed, and tells its caller.
func (s *Service) raised(t *task) {
	err := t.thread.Err()
	s.noteHookError(t, err)
	if err == errExited || err == errKilled {
		s.failDuty(&t.duty, s.endFailure())
		s.closeThread(t)
		return
	}
	fault := &Fault{Text: s.errorText(err), Traceback: t.thread.Traceback(0)}
	if notes := t.notes; notes != nil && notes.cause != nil && strings.Contains(fault.Text, notes.causeText) {
		fault.Traceback += "\nin the call to service " + notes.cause.Callee + ", " + notes.cause.Traceback
	}
	if t.notes != nil {
		s.trace(t, "error")
	}
	// An interrupt may have come before the task could hand its response on.
	if notes := t.notes; err.Fatal && notes != nil && notes.response != nil && notes.response.duty.open {
		t.duty = notes.response.duty
		s.dropResponse(notes.response)
	}
	launching := t == s.launch.task
	if launching {
		fault.Answered = !s.launch.isStart
		s.reportFault(&Fault{"init service failed: " + fault.Text, fault.Traceback, fault.Answered})
	} else {
		fault.Answered = t.duty.owed()
		s.reportFault(fault)
	}
	s.failDuty(&t.duty, &core.Failure{
		Reason: "raised an error: " + clip(fault.Text, maxReasonBytes), Traceback: clip(fault.Traceback, maxTracebackBytes),
	})
	s.closeThread(t)
	if launching {
		s.launchFailed(fault)
	}
}

func (s *Service) errorText(err *vm.Error) string {
	text := err.Error()
	if _, plain := vm.ToString(err.Value); !plain {
		// If __tostring raises too, the plain description stands.
		_ = s.rt.Do(func(L *lua.LState) {
			L.Push(err.Value)
			text = vm.Display(L, err.Value)
		})
	}
	return text
}

// closeThread runs a task's pending __close metamethods, unless its service was killed.
func (s *Service) closeThread(t *task) {
	if s.control.killed.Load() {
		t.thread.Discard()
		return
	}
	before := t.thread.Err()
	if err := t.thread.Close(); err != nil && err != before && err != errExited {
		s.reportFault(&Fault{Text: "error in __close: " + err.Error()})
	}
}

func (s *Service) reportFault(fault *Fault) {
	s.faults.Add(1)
	if s.node.repeats.admit(s, fault) {
		s.Logf(slog.LevelError, "%s", fault)
	}
	for _, faulted := range s.node.On.Fault.All() {
		faulted(s, fault)
	}
}

// Faults counts the errors that no Lua code caught. Any goroutine may call it.
func (s *Service) Faults() int64 { return s.faults.Load() }

var addTraceback = vm.Operator("traceback", func(L *lua.LState) int {
	return vm.Return(L, lua.LString(vm.Display(L, vm.Arg(L, 1))+"\n"+vm.ThreadOf(L).Traceback(0)))
})

// Do runs fn on a thread that belongs to no task and cannot suspend. What it raises is a fault.
func (s *Service) Do(fn func(L *lua.LState)) {
	err := s.rt.Do(func(L *lua.LState) {
		L.Push(vm.Operator("do", func(L *lua.LState) int {
			fn(L)
			return 0
		}))
		if err := vm.PCall(L, 0, 0, addTraceback); err != nil {
			panic(err)
		}
	})
	if err != nil && err != errExited && err != errKilled {
		s.reportFault(&Fault{Text: err.Error()})
	}
}

func definedAt(body lua.LValue) string {
	if fn, ok := body.(*lua.LFunction); ok && !fn.IsG {
		return fmt.Sprintf("%s:%d", fn.Proto.SourceName, fn.Proto.LineDefined)
	}
	return "?"
}
