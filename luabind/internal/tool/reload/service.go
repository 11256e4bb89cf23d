package reload

import (
	"fmt"

	lua "github.com/yuin/gopher-lua"

	"luanet/luabind/internal/host"
	"luanet/luabind/internal/lua/sweep"
	"luanet/luabind/internal/lua/vm"
)

// What one service does in a pass of a reload.

// A survey is what a service holds of one file.
type survey struct {
	instances []*instance
	closures  map[*instance][]*lua.LFunction
	// startCells has the locals of the start function that some closure still holds.
	startCells map[*instance]map[string]*lua.Upvalue
}

func surveyOf(rt *vm.Runtime, latest *version) *survey {
	found := &survey{closures: map[*instance][]*lua.LFunction{}, startCells: map[*instance]map[string]*lua.Upvalue{}}
	sweep.Walk(rt, func(object lua.LValue) {
		switch object := object.(type) {
		case *lua.LUserData:
			if in, ok := object.Value.(*instance); ok && in.state != nil && in.state.version.key == latest.key {
				found.instances = append(found.instances, in)
			}
		case *lua.LFunction:
			if origin := originOf(object); origin != nil && origin.version.key == latest.key && origin.version != latest && origin.number > 0 {
				found.add(object, origin)
			}
		}
	})
	return found
}

func (found *survey) add(fn *lua.LFunction, origin *function) {
	in := instanceOf(fn)
	found.closures[in] = append(found.closures[in], fn)
	for i, captured := range origin.captures {
		if captured.variable == startLocal {
			if found.startCells[in] == nil {
				found.startCells[in] = map[string]*lua.Upvalue{}
			}
			found.startCells[in][captured.name] = fn.Upvalues[i]
		}
	}
}

// An outcome is one service's answer to a pass.
type outcome struct {
	loaded bool
	notes  []note
	err    error
}

// runPass runs as a task, since a new value may have to wait for a call.
func (j *job) runPass(L *lua.LState, mode passMode) (result outcome) {
	rt := vm.RuntimeOf(L)
	found, p := surveyOf(rt, j.build.version), &pass{L: L, mode: mode}
	result.loaded = len(found.instances) > 0
	var updates []*update
	for _, in := range found.instances {
		if in.state.version == j.build.version {
			continue
		}
		plan := j.planFrom(in.state.version)
		if plan.err != nil {
			return outcome{err: plan.err}
		}
		if in.update == nil || in.update.plan != plan {
			in.update = newUpdate(in, plan, found.startCells[in])
		}
		in.update.pass = p
		updates = append(updates, in.update)
	}
	if mode != trial {
		p.notes = j.oldTasks(rt)
	}
	err := j.applyAll(p, found, updates)
	for _, u := range updates {
		if err == nil && mode == commit {
			u.instance.state = u.draft
			for _, migration := range u.plan.migrations {
				host.Of(L).Fork(u.results[migration][0])
			}
		}
		if u.pass = nil; mode != trial || err != nil {
			u.instance.update = nil
		}
	}
	result.notes, result.err = p.notes, err
	return result
}

// applyAll leaves the service as it was, unless it commits and nothing raises.
func (j *job) applyAll(p *pass, found *survey, updates []*update) error {
	rt, stays := vm.RuntimeOf(p.L), false
	undo := func() {
		j.detachFrames(rt)
		p.undo()
	}
	// Other tasks must see the old code while this one waits.
	vm.AroundWaits(p.L, func() func() {
		undo()
		return func() {
			j.detachFrames(rt)
			p.redo()
		}
	})
	defer func() {
		if vm.AroundWaits(p.L, nil); !stays && rt.Current().Err() == nil {
			undo()
		}
	}()
	p.L.Push(vm.Operator("reload", func(L *lua.LState) int {
		j.detachFrames(rt)
		for _, u := range updates {
			for _, fn := range found.closures[u.instance] {
				j.replaceCode(u, fn, found.startCells[u.instance])
			}
			u.applyChanges()
		}
		for _, store := range p.late {
			vm.SetIndex(L, store[0], store[1], store[2])
		}
		return 0
	}))
	if err := vm.PCall(p.L, 0, 0, nil); err != nil {
		return err
	}
	stays = p.mode == commit
	return nil
}

// replaceCode changes a closure in place, so that every alias of it has the new code.
func (j *job) replaceCode(u *update, fn *lua.LFunction, startCells map[string]*lua.Upvalue) {
	origin := originOf(fn)
	plan := j.planFrom(origin.version)
	if plan.err != nil || plan.successors[origin.number] == nil {
		return
	}
	successor := plan.successors[origin.number]
	proto, upvalues := &successor.proto.FunctionProto, make([]*lua.Upvalue, len(successor.captures))
	for i, wanted := range successor.captures {
		if wanted.variable >= environment {
			upvalues[i] = u.cell(u.draft, wanted.variable)
		}
		for k, had := range origin.captures {
			if upvalues[i] == nil && had.name == wanted.name {
				upvalues[i] = fn.Upvalues[k]
			}
		}
		if upvalues[i] == nil && wanted.variable == startLocal {
			upvalues[i] = startCells[wanted.name]
		}
		if upvalues[i] == nil {
			u.notes = append(u.notes, note{needsRestart, proto.LineDefined,
				fmt.Sprintf("this function now uses %s, which its running copies never had, so they keep the old code", wanted.name)})
			return
		}
	}
	u.step(func() { fn.Proto, proto, fn.Upvalues, upvalues = proto, fn.Proto, upvalues, fn.Upvalues })
}

func (j *job) eachFrame(rt *vm.Runtime, visit func(thread *vm.Thread, frame *vm.Frame, origin *function)) {
	for _, thread := range rt.Threads() {
		for frame := thread.Frame(0); frame != nil; frame = frame.Caller() {
			if origin := originOf(frame.Fn); origin != nil && origin.version.key == j.build.key && origin.number > 0 {
				visit(thread, frame, origin)
			}
		}
	}
}

// detachFrames gives each call in progress a copy of its closure, which keeps the code that it is in.
func (j *job) detachFrames(rt *vm.Runtime) {
	j.eachFrame(rt, func(_ *vm.Thread, frame *vm.Frame, _ *function) {
		own := *frame.Fn
		frame.Fn = &own
	})
}

// oldTasks names the innermost edited function of each task that is in one.
func (j *job) oldTasks(rt *vm.Runtime) (notes []note) {
	var last *vm.Thread
	j.eachFrame(rt, func(thread *vm.Thread, frame *vm.Frame, origin *function) {
		if thread == last || origin.version == j.build.version {
			return
		}
		if plan := j.planFrom(origin.version); plan.err != nil || !plan.unedited[origin.number] {
			last, notes = thread, append(notes, note{kind: onOldCode, line: frame.Line()})
		}
	})
	return notes
}
