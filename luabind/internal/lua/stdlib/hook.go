package stdlib

import (
	"maps"
	"strings"

	lua "github.com/yuin/gopher-lua"

	"luanet/luabind/internal/lua/vm"
)

// A hook is what debug.sethook gave one thread.
type hook struct {
	fn                    *lua.LFunction
	calls, returns, lines bool
	interval, countdown   int64
	running               bool
	// previous has the instruction that each frame of the thread last ran, by the frame's index.
	previous []int
}

// hooks steps a runtime for as long as one of its threads has a hook.
type hooks struct {
	byThread map[*vm.Thread]*hook
	stop     func()
	steps    int
}

func (hs *hooks) References(visit func(lua.LValue)) {
	for _, h := range hs.byThread {
		visit(h.fn)
	}
}

func debugSetHook(L *lua.LState) int {
	rt := vm.RuntimeOf(L)
	thread, arg := optThread(L)
	hs, h := vm.Local[hooks](rt), &hook{}
	if vm.Arg(L, arg) != lua.LNil {
		mask := vm.CheckString(L, arg+1)
		h.fn, h.interval = vm.CheckFunction(L, arg), max(optInteger(L, arg+2, 0), 0)
		h.calls, h.returns, h.lines = strings.Contains(mask, "c"), strings.Contains(mask, "r"), strings.Contains(mask, "l")
	}
	if !h.calls && !h.returns && !h.lines && h.interval == 0 {
		if old := hs.byThread[thread]; old != nil {
			old.calls, old.returns, old.lines = false, false, false // for the events of this very step
		}
		delete(hs.byThread, thread)
		hs.stopIfIdle()
		return 0
	}
	if hs.stop == nil {
		hs.byThread, hs.stop = map[*vm.Thread]*hook{}, rt.Watch(hs.step)
	}
	h.countdown = h.interval
	for frame := thread.Frame(0); frame != nil; frame = frame.Caller() {
		if !frame.Fn.IsG {
			h.remember(frame, frame.Pc())
		}
	}
	// A hook that replaces itself must not be hooked by its successor.
	if old := hs.byThread[thread]; old != nil {
		h.running = old.running
		*old = *h
	} else {
		hs.byThread[thread] = h
	}
	return 0
}

func debugGetHook(L *lua.LState) int {
	thread, _ := optThread(L)
	h := vm.Local[hooks](vm.RuntimeOf(L)).byThread[thread]
	if h == nil {
		return push(L, lua.LNil)
	}
	var mask []byte
	for i, wanted := range [...]bool{h.calls, h.returns, h.lines} {
		if wanted {
			mask = append(mask, "crl"[i])
		}
	}
	return vm.Return(L, h.fn, lua.LString(mask), vm.Integer(h.interval))
}

func (hs *hooks) stopIfIdle() {
	if len(hs.byThread) == 0 && hs.stop != nil {
		hs.stop()
		hs.byThread, hs.stop = nil, nil
	}
}

// stepsPerHook is how many steps pay for checking that one hook's thread still lives.
const stepsPerHook = 256

func (hs *hooks) step(L *lua.LState, event vm.Event) {
	if h := hs.byThread[vm.ThreadOf(L)]; h != nil && !h.running {
		h.step(L, event)
	}
	if hs.steps++; hs.steps > stepsPerHook*len(hs.byThread) {
		hs.steps = 0
		maps.DeleteFunc(hs.byThread, func(thread *vm.Thread, _ *hook) bool { return thread.Status() >= vm.Finished })
		hs.stopIfIdle()
	}
}

// remember notes where a frame is, and returns where it was.
func (h *hook) remember(frame *vm.Frame, pc int) (previous int) {
	for len(h.previous) <= frame.Depth() {
		h.previous = append(h.previous, -1)
	}
	previous, h.previous[frame.Depth()] = h.previous[frame.Depth()], pc
	return previous
}

func (h *hook) step(L *lua.LState, event vm.Event) {
	frame := vm.CurrentFrame(L)
	switch {
	case event == vm.Stepping:
		h.instruction(L, frame)
	case event == vm.Returning && h.returns:
		h.call(L, "return", lua.LNil)
	case event == vm.Called:
		if h.remember(frame, -1); h.calls && frame.IsTailCall() {
			h.call(L, "tail call", lua.LNil)
		} else if h.calls {
			h.call(L, "call", lua.LNil)
		}
	}
}

func (h *hook) instruction(L *lua.LState, frame *vm.Frame) {
	proto, pc := vm.ProtoOf(frame.Fn.Proto), frame.Pc()
	if proto.Code[pc].Code == vm.OpProbe {
		return
	}
	previous := h.remember(frame, pc)
	if h.countdown--; h.countdown == 0 {
		h.countdown = h.interval
		h.call(L, "count", lua.LNil)
	}
	if h.lines && (previous < 0 || pc <= previous || proto.Lines[previous] != proto.Lines[pc]) {
		line := lua.LNil // in stripped code
		if frame.Line() >= 0 {
			line = vm.Integer(int64(frame.Line()))
		}
		h.call(L, "line", line)
	}
}

// hookCaller keeps a hook from being named after the instruction that it interrupts.
var hookCaller = vm.Operator(vm.HookCaller, func(L *lua.LState) int {
	vm.Call(L, 2, 0)
	return 0
})

func (h *hook) call(L *lua.LState, event string, line lua.LValue) {
	h.running = true
	defer func() { h.running = false }()
	vm.Return(L, hookCaller, h.fn, lua.LString(event), line)
	vm.Call(L, 3, 0)
}
