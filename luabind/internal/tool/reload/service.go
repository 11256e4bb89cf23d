package reload

import (
	"cmp"
	"fmt"
	"slices"

	lua "github.com/yuin/gopher-lua"

	"luanet/luabind/internal/host"
	"luanet/luabind/internal/lua/sweep"
	"luanet/luabind/internal/lua/vm"
)

// What one service does in a pass of a reload.

// A survey is what a service holds of the files of a job.
type survey struct {
	instances []*instance
	closures  map[*instance][]*lua.LFunction
	// startCells has the locals of the start function that some closure still holds.
	startCells map[*instance]map[string]*lua.Upvalue
	// tables has those that might be the copy of a class.
	tables []*lua.LTable
	// inherited has the functions that a table had when a top-level call made it.
	inherited map[lua.LValue][]lua.LValue
}

func (j *job) survey(rt *vm.Runtime) *survey {
	found := &survey{closures: map[*instance][]*lua.LFunction{}, startCells: map[*instance]map[string]*lua.Upvalue{}, inherited: map[lua.LValue][]lua.LValue{}}
	sweep.Walk(rt, func(object lua.LValue) {
		switch object := object.(type) {
		case *lua.LTable:
			found.tables = append(found.tables, object)
		case *lua.LUserData:
			in, ok := object.Value.(*instance)
			if !ok || in.member == nil {
				return
			}
			for record, born := range in.state.births {
				if born.functions != nil {
					found.inherited[in.state.records[record]] = born.functions
				}
			}
			if j.byKey[in.state.version.key] != nil {
				found.instances = append(found.instances, in)
			}
		case *lua.LFunction:
			if origin := originOf(object); origin != nil && origin.number > 0 {
				if latest := j.byKey[origin.version.key]; latest != nil && origin.version != latest.version {
					found.add(object, origin)
				}
			}
		}
	})
	// Of several runs of one file, the one that the service holds by name comes first, and takes the migrations.
	slices.SortStableFunc(found.instances, func(a, b *instance) int {
		return cmp.Or(cmp.Compare(j.rank[a.state.version.key], j.rank[b.state.version.key]), cmp.Compare(b.name, a.name))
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
	// notes has an entry for each file that the service runs, by key.
	notes map[string][]note
	// waiting has the edits that would wait for a restart after this reload.
	waiting []string
	err     error
}

// runPass runs as a task, since a new value may have to wait for a call.
func (j *job) runPass(L *lua.LState, mode passMode) outcome {
	rt := vm.RuntimeOf(L)
	if vm.Local[loaded](rt).migrating {
		return outcome{err: fmt.Errorf("service %s has not finished the migration of an earlier reload", host.Of(L))}
	}
	p := &pass{
		L: L, thread: vm.ThreadOf(L), job: j, mode: mode, found: j.survey(rt),
		copies: map[*lua.LTable][]*lua.LTable{}, members: map[*lua.LTable]map[lua.LValue]bool{},
	}
	result := outcome{notes: map[string][]note{}}
	var updates []*update
	for _, in := range p.found.instances {
		key := in.state.version.key
		if result.notes[key] = nil; in.state.version == j.byKey[key].version {
			continue
		}
		plan := j.planFrom(in.state.version)
		if plan.err != nil {
			return outcome{err: plan.err}
		}
		if in.update == nil || in.update.plan != plan {
			in.update = newUpdate(in, plan, p.found.startCells[in])
		}
		u := in.update
		u.pass, u.took, u.notes, u.given, u.regrouped, u.renamed = p, map[*change]bool{}, slices.Clone(plan.notes), slices.Clone(plan.constants), nil, nil
		updates = append(updates, u)
	}
	defer func() {
		for _, u := range updates {
			if u.pass = nil; mode != trial || result.err != nil {
				u.instance.update = nil
			}
		}
	}()
	if result.err = j.applyAll(p, updates); result.err != nil {
		vm.Local[loaded](rt).dropFailed(p.required)
		return result
	}
	if mode == commit {
		for _, u := range updates {
			u.instance.state = u.draft
			u.member.markMigrated(u.renamed...)
		}
	}
	p.migrate()
	for _, u := range updates {
		result.notes[u.plan.build.key] = append(result.notes[u.plan.build.key], u.notes...)
	}
	j.settle(vm.Local[loaded](rt), &result, mode == commit)
	return result
}

// applyAll leaves the service as it was, unless it commits and nothing raises.
func (j *job) applyAll(p *pass, updates []*update) error {
	rt, found, stays := vm.RuntimeOf(p.L), p.found, false
	vm.Local[loaded](rt).passing = p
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
		vm.Local[loaded](rt).passing = nil
		if vm.AroundWaits(p.L, nil); !stays && rt.Current().Err() == nil {
			undo()
		}
	}()
	p.L.Push(vm.Operator("reload", func(L *lua.LState) int {
		j.detachFrames(rt)
		for _, u := range updates {
			for _, fn := range found.closures[u.instance] {
				u.replaceCode(fn, found.startCells[u.instance])
			}
			u.applyChanges()
		}
		for _, store := range p.late {
			vm.SetIndex(L, store[0], store[1], store[2])
		}
		for _, u := range updates {
			u.judge()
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
func (u *update) replaceCode(fn *lua.LFunction, startCells map[string]*lua.Upvalue) {
	origin := originOf(fn)
	successor := u.successorOf(origin)
	if successor == nil {
		return
	}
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
			if origin.version == u.plan.from {
				text := fmt.Sprintf("this function now uses %s, which its running copies never had, so they keep the old code", wanted.name)
				u.notes = append(u.notes, note{needsRestart, proto.LineDefined, text, edit{text, 0, 1}})
			}
			return
		}
	}
	u.step(func() { fn.Proto, proto, fn.Upvalues, upvalues = proto, fn.Proto, upvalues, fn.Upvalues })
}

func (j *job) eachFrame(rt *vm.Runtime, visit func(thread *vm.Thread, frame *vm.Frame, origin *function)) {
	for _, thread := range rt.Threads() {
		for frame := thread.Frame(0); frame != nil; frame = frame.Caller() {
			if origin := originOf(frame.Fn); origin != nil && j.byKey[origin.version.key] != nil && origin.number >= 0 {
				visit(thread, frame, origin)
			}
		}
	}
}

// detachFrames gives each call in progress a copy of its closure, which keeps the code that it is in.
func (j *job) detachFrames(rt *vm.Runtime) {
	j.eachFrame(rt, func(_ *vm.Thread, frame *vm.Frame, origin *function) {
		if origin.number > 0 {
			own := *frame.Fn
			frame.Fn = &own
		}
	})
}

// successorOf returns nil for a function that has none. One from before the last reload, such as a closure that
// a waiting task has made since, goes by what each reload found: across several edits a likeness means little.
func (u *update) successorOf(origin *function) *function {
	switch origin.version {
	case u.plan.build.version:
		return origin
	case u.plan.from:
		return u.plan.successors[origin.number]
	}
	u.job.mu.Lock()
	defer u.job.mu.Unlock()
	return u.job.heirs[origin.lineage]
}
