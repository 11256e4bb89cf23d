package debugger

import (
	"strings"

	"github.com/google/go-dap"
	lua "github.com/yuin/gopher-lua"

	"luanet/luabind/internal/host"
	"luanet/luabind/internal/host/show"
	"luanet/luabind/internal/lua/vm"
)

type mode uint8

const (
	running mode = iota
	pausing
	steppingIn
	steppingOver
	steppingOut
)

// A tracker decides where one service stops. Only that service's code may use it.
type tracker struct {
	session *Session
	service *host.Service
	unwatch func()
	// evaluating is true while the editor's own code runs, which nothing stops.
	evaluating bool

	// frame and pc are where the last instruction was. pc is -1 at the start of a function.
	frame *vm.Frame
	pc    int

	// A step stays with one task, while others may run.
	mode  mode
	task  *vm.Thread
	depth int
}

func (s *Session) track(service *host.Service) *tracker {
	t := vm.Local[tracker](service.Runtime())
	if t.session != s {
		t.rest()
		*t = tracker{session: s, service: service}
	}
	return t
}

func (t *tracker) watch() {
	if t.unwatch == nil {
		t.frame, t.unwatch = nil, t.service.Runtime().Watch(t.see)
	}
}

func (t *tracker) rest() {
	if t.unwatch != nil {
		t.unwatch()
		t.unwatch = nil
	}
}

// standing returns the task that a thread works for, and how many calls deep that is, through all its coroutines.
func standing(thread *vm.Thread) (task *vm.Thread, depth int) {
	for ; thread != nil; task, thread = thread, thread.Parent() {
		if frame := thread.Frame(0); frame != nil {
			depth += frame.Depth() + 1
		}
	}
	return task, depth
}

// proceed sets how the service goes on from where a thread stands.
func (t *tracker) proceed(how mode, from *vm.Thread) {
	t.mode, t.task = how, nil
	if how >= steppingIn {
		t.task, t.depth = standing(from)
		t.task.Escape()
	}
	if how != running {
		t.watch()
	}
}

func (t *tracker) see(L *lua.LState, event vm.Event) {
	if t.evaluating {
		return
	}
	if t.task != nil && t.task.Status() >= vm.Finished {
		t.proceed(running, nil)
	}
	plan := t.session.plan.Load()
	if plan.ended || t.mode == running && !plan.needsWatching(t.service) {
		t.rest()
		return
	}
	switch frame := vm.CurrentFrame(L); {
	case event == vm.Stepping:
		t.instruction(L, frame, plan)
	case event != vm.Called:
	case !frame.Fn.IsG:
		t.entered(L, frame)
	case plan.caught || plan.uncaught && guardsTest(frame):
		vm.Trap(L, t.caught)
	}
}

func (t *tracker) entered(L *lua.LState, frame *vm.Frame) {
	t.frame, t.pc = frame, -1
	// A tail call is no deeper than its caller, and is yet to be stepped over.
	if t.mode == steppingOver && frame.IsTailCall() {
		if task, depth := standing(vm.RuntimeOf(L).Current()); task == t.task && depth == t.depth {
			t.mode = steppingOut
		}
	}
}

func (t *tracker) instruction(L *lua.LState, frame *vm.Frame, plan *plan) {
	lines, pc := vm.ProtoOf(frame.Fn.Proto).Lines, frame.Pc()
	if frame != t.frame || t.pc >= len(lines) { // a call has returned
		t.frame, t.pc = frame, pc-1
	}
	line, lastLine, jumpedBack := int(lines[pc]), 0, pc <= t.pc
	if line < 0 {
		return
	} else if t.pc >= 0 {
		lastLine = int(lines[t.pc])
	}
	t.pc = pc
	// A statement of several lines comes back to its first to finish, which is no second hit.
	if line > lastLine || jumpedBack {
		if hits := t.hits(frame, plan.byLine[line]); hits != nil {
			t.stopAt(L, dap.StoppedEventBody{Reason: "breakpoint", HitBreakpointIds: hits})
			return
		}
	}
	if t.mode == pausing && isOwn(frame) {
		t.stopAt(L, dap.StoppedEventBody{Reason: "pause"})
	} else if t.task != nil && isOwn(frame) && t.stepEnds(line != lastLine || jumpedBack) {
		t.stopAt(L, dap.StoppedEventBody{Reason: "step"})
	}
}

func (t *tracker) stepEnds(atNewLine bool) bool {
	task, depth := standing(t.service.Runtime().Current())
	return task == t.task && (depth < t.depth || atNewLine && (t.mode == steppingIn || t.mode == steppingOver && depth == t.depth))
}

// hits prints the log points among a line's breakpoints, and returns those to stop at.
func (t *tracker) hits(frame *vm.Frame, candidates []*breakpoint) (ids []int) {
	for _, b := range candidates {
		if !isOwn(frame) || b.key != t.session.paths.keyAt(frame) || !t.session.selector.Matches(t.service) {
			continue
		}
		at, holds := call{t, t.service.Runtime().Current(), frame}, b.condition == ""
		var err error
		if !holds {
			err = at.run(b.condition, func(L *lua.LState) { holds = lua.LVAsBool(vm.Arg(L, 1)) })
		}
		switch {
		case err != nil:
			t.session.say("%sthe condition %s failed in %s: %v", frame.Where(), b.condition, t.service.Label(), err)
			ids = append(ids, b.id)
		case holds && b.message == nil:
			ids = append(ids, b.id)
		case holds:
			t.session.say("[%s] %s", t.service.Label(), clip(at.fillIn(b.message)))
		}
	}
	return ids
}

func (c call) fillIn(message []string) string {
	var text strings.Builder
	for i, part := range message {
		if i%2 == 1 {
			if err := c.run(part, func(L *lua.LState) { part = show.Line.Word(L, vm.Arg(L, 1)) }); err != nil {
				part = "<" + err.Error() + ">"
			}
		}
		text.WriteString(part)
	}
	return text.String()
}

func guardsTest(guard *vm.Frame) bool {
	caller := guard.Caller()
	return vm.FunctionName(guard.Fn) == "xpcall" && caller != nil && !caller.Fn.IsG && caller.Fn.Proto.SourceName == testRunner
}

// caught passes over what luanet's own code both raises and catches, and the table that marks a test as pending.
func (t *tracker) caught(L *lua.LState, guard *vm.Frame, raised lua.LValue) {
	plan, involved := t.session.plan.Load(), isOwn(guard.Caller())
	wanted := plan.caught
	if guardsTest(guard) {
		wanted = (plan.uncaught || plan.caught) && raised.Type() == lua.LTString
	}
	for frame := vm.RuntimeOf(L).Current().Frame(0); !involved && frame != nil && frame != guard; frame = frame.Caller() {
		involved = isOwn(frame)
	}
	if wanted && involved && !t.evaluating && t.session.selector.Matches(t.service) {
		t.stopAt(L, errorStop(show.Page.Word(nil, raised)))
	}
}

func (s *Session) faulted(service *host.Service, fault *host.Fault) {
	if thread := service.FailedThread(); thread != nil && s.plan.Load().uncaught && !thread.Err().Fatal && s.selector.Matches(service) {
		s.track(service).stop(nil, thread, errorStop(fault.Text))
	}
}

func errorStop(text string) dap.StoppedEventBody {
	return dap.StoppedEventBody{Reason: "exception", Description: "Stopped at an error", Text: clip(text)}
}
