package debugger

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	lua "github.com/yuin/gopher-lua"

	"luanet/luabind/internal/host/show"
	"luanet/luabind/internal/lua/vm"
	"luanet/luabind/internal/tool/eval"
	"luanet/luabind/internal/tool/reload"
)

const (
	// evaluationLimit ends an expression that loops, which the editor has no way to do.
	evaluationLimit = 5 * time.Second
	stepsPerCheck   = 4096
)

// A call is a frame of a thread that stands still.
type call struct {
	tracker *tracker
	thread  *vm.Thread
	frame   *vm.Frame
}

// locals returns copies of the call's locals, and what writes back those that have been assigned to.
func (c call) locals() (scope eval.Scope, writeBack func()) {
	var slots []*lua.LValue
	var copied []lua.LValue
	for n := 1; ; n++ {
		name, slot := c.thread.Variable(c.frame, n)
		if slot == nil {
			break
		} else if !strings.HasPrefix(name, "(") {
			scope = append(scope, eval.Variable{Name: name, Cell: vm.NewUpvalue(*slot)})
			slots, copied = append(slots, slot), append(copied, *slot)
		}
	}
	return scope, func() {
		for i, variable := range scope {
			if value := variable.Cell.Value(); value != copied[i] {
				*slots[i] = value
			}
		}
	}
}

func (c call) varargs() (values []lua.LValue) {
	for n := -1; ; n-- {
		_, slot := c.thread.Variable(c.frame, n)
		if slot == nil {
			return values
		}
		values = append(values, *slot)
	}
}

func (c call) fileLocals() eval.Scope { return eval.ScopeOf(reload.LocalsAround(c.frame.Fn)) }

// run runs code as if it stood in the call, and then use, whose arguments are the code's values.
// It has a thread of its own, so that nothing it raises reaches the task.
func (c call) run(code string, use func(L *lua.LState)) error {
	locals, writeBack := c.locals()
	defer writeBack()
	t, rt := c.tracker, c.tracker.service.Runtime()
	fn, err := slices.Concat(c.fileLocals(), eval.UpvaluesOf(c.frame.Fn), locals).Compile(rt, code)
	if err != nil {
		return err
	}
	t.evaluating = true
	defer func() { t.evaluating = false }()
	steps, deadline := 0, time.Now().Add(evaluationLimit)
	defer rt.Watch(func(*lua.LState, vm.Event) {
		if steps++; steps%stepsPerCheck == 0 && time.Now().After(deadline) {
			panic(&vm.Error{Value: lua.LString(fmt.Sprint("the code ran for longer than ", evaluationLimit)), Fatal: true})
		}
	})()
	raised := rt.Do(func(L *lua.LState) {
		L.Push(fn)
		vm.Call(L, vm.Return(L, c.varargs()...), vm.AllValues)
		use(L)
	})
	if raised == nil {
		return nil
	}
	text := clip(show.Page.Word(nil, raised.Value))
	if strings.Contains(text, "attempt to yield across") {
		text += " (code cannot wait while its service is stopped)"
	}
	return errors.New(text)
}
