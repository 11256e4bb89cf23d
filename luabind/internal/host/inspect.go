package host

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	lua "github.com/yuin/gopher-lua"

	"luanet/core"
	"luanet/luabind/internal/host/code"
	"luanet/luabind/internal/lua/vm"
)

// A TaskInfo describes a task that waits.
type TaskInfo struct {
	Thread  *vm.Thread
	Session int32
	// WaitsFor is "timer", "wakeup", "input" or "reply". Callee is set for a reply from a known service.
	WaitsFor string
	Callee   core.Handle
	// Caller is the service that waits for this task's reply, or zero.
	Caller core.Handle
}

var waitNames = [...]string{waitsForTimer: "timer", waitsForWakeup: "wakeup", waitsParked: "wakeup", waitsForInput: "input", waitsForReply: "reply"}

// Traceback says where the task waits. Only the service's own code may call it.
func (info TaskInfo) Traceback() string { return taskOf(info.Thread).traceback() }

// Where returns the innermost line of a project's code that a thread stands on, as "file:line", or "".
func Where(thread *vm.Thread) string {
	for thread = thread.Innermost(); thread != nil; thread = thread.Parent() {
		for frame := thread.Frame(0); frame != nil; frame = frame.Caller() {
			if !frame.Fn.IsG && !code.IsBuiltIn(frame.Fn.Proto.SourceName) {
				return strings.TrimSuffix(frame.Where(), ": ")
			}
		}
	}
	return ""
}

// TaskCount returns the number of tasks that wait.
func (s *Service) TaskCount() int { return s.sessions.count }

// Tasks describes the tasks that wait, in order of session.
func (s *Service) Tasks() []TaskInfo {
	infos := make([]TaskInfo, 0, s.sessions.count)
	for t := range s.sessions.all() {
		info := TaskInfo{Thread: t.thread.Escape(), Session: t.wait.session, WaitsFor: waitNames[t.wait.kind], Callee: t.wait.callee}
		if t.duty.owed() {
			info.Caller = t.duty.source
		}
		infos = append(infos, info)
	}
	slices.SortFunc(infos, func(a, b TaskInfo) int { return cmp.Compare(a.Session, b.Session) })
	return infos
}

func skynetTask(L *lua.LState) int {
	s := Of(L)
	switch which := vm.Arg(L, 1).(type) {
	case *lua.LNilType:
		return vm.Return(L, vm.Integer(int64(s.sessions.count)))
	case *lua.LTable:
		for _, info := range s.Tasks() {
			vm.SetString(which, fmt.Sprintf("%s session: %d", info.Thread, info.Session), lua.LString(info.Traceback()))
		}
	case vm.Int, lua.LNumber:
		if t := s.sessions.find(int32(vm.CheckInteger(L, 1))); t != nil {
			return vm.Return(L, lua.LString(t.traceback()))
		}
		return vm.Return(L, lua.LString("No session"))
	case *vm.Thread:
		if t := taskOf(which); t != nil && t.wait.kind != notWaiting {
			return vm.Return(L, vm.Integer(int64(t.wait.session)))
		}
	case lua.LString:
		if which == "init" && s.launch.task != nil {
			return vm.Return(L, lua.LString(s.launch.task.traceback()))
		}
	}
	return 0
}

func skynetStat(L *lua.LState) int {
	s := Of(L)
	stats, figure := s.Stats(), vm.Integer(0)
	switch vm.CheckString(L, 1) {
	case "mqlen":
		figure = vm.Integer(int64(stats.Queued))
	case "message":
		figure = vm.Integer(int64(stats.Messages))
	case "cpu":
		figure = vm.Float(L, stats.Busy.Seconds())
	case "time":
		figure = vm.Float(L, stats.Elapsed.Seconds())
	case "endless":
		if s.control.endless.Swap(false) {
			figure = vm.Integer(1)
		}
	}
	return vm.Return(L, figure)
}

// A Glance is a service's figures. Tasks and Memory are the last known if it is running.
type Glance struct {
	core.Stats
	Tasks, Memory, Faults int64
	// MemoryAge is how long ago Memory was last known to be right.
	MemoryAge time.Duration
}

// Glance returns the service's figures without waiting for it. Any goroutine may call it.
func (s *Service) Glance() Glance {
	needsSlices := false
	s.core.WhileIdle(func() {
		s.waiting.Store(int64(s.sessions.count))
		s.refreshMemory()
		needsSlices = s.meter != nil && s.meter.IsUnderWay()
	})
	if needsSlices {
		s.post((*Service).sweepOnWhileIdle)
	}
	return Glance{s.Stats(), s.waiting.Load(), s.Memory(), s.Faults(), s.node.Core.Uptime() - time.Duration(s.memory.countedAt.Load())}
}
