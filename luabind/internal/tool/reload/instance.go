package reload

import (
	"slices"
	"weak"

	lua "github.com/yuin/gopher-lua"

	"luanet/luabind/internal/host"
	"luanet/luabind/internal/lua/stdlib"
	"luanet/luabind/internal/lua/vm"
)

// An instance is one run of a file's chunk in a service. Every closure that descends from that run leads to it.
type instance struct {
	anchor      vm.Anchor
	environment *lua.Upvalue
	args        []lua.LValue
	state       *state
	// name is what a service or module was asked for by, and "" under dofile.
	name string
	// member is nil while shared data is being loaded.
	member *member
	// update is the reload that is under way, or nil.
	update *update
}

// A state holds an instance's top-level variables and first values, by the numbers of one version.
type state struct {
	version *version
	cells   []*lua.Upvalue // nil for a constant, and for what is not yet declared
	records []lua.LValue   // nil for what was not recorded
	// births are by record, for what a call has built.
	births map[int]birth
	// firsts has the constants that slots began with, where the text now says another, which they did not take.
	firsts map[address]lua.LValue
}

// collected stands for a first value that nothing holds any more, so the program must have replaced it.
var collected = &vm.Light{}

func newState(v *version) *state {
	return &state{version: v, cells: make([]*lua.Upvalue, v.variableCount), records: make([]lua.LValue, v.recordCount)}
}

func instanceOf(fn *lua.LFunction) *instance {
	if handle := vm.AnchorOf(fn); handle != nil {
		found, _ := handle.Value.(*instance)
		return found
	}
	return nil
}

func attachInstance(fn *lua.LFunction) *instance {
	created := &instance{}
	created.anchor.Init(created)
	created.anchor.Attach(fn)
	return created
}

func (v *version) begin(L *lua.LState, chunk *vm.Frame) {
	in := instanceOf(chunk.Fn)
	if in == nil || in.state != nil {
		in = attachInstance(chunk.Fn)
	}
	in.state, in.environment = newState(v), chunk.Fn.Upvalues[0]
	for n := -1; ; n-- {
		_, slot := vm.RuntimeOf(L).Current().Variable(chunk, n)
		if slot == nil {
			break
		}
		in.args = append(in.args, *slot)
	}
	if trace := vm.Local[loaded](vm.RuntimeOf(L)).traces[vm.ThreadOf(L)]; trace != nil {
		trace[v.key] = v.source
	} else {
		in.member = v.reloader.enroll(host.Of(L), v)
	}
}

func (in *instance) returned(value lua.LValue) {
	if table, ok := value.(*lua.LTable); ok && in.name == "" && in.member != nil {
		in.member.returned = weak.Make(table)
	}
}

func (in *instance) stateFor(v *version) *state {
	switch {
	case in == nil:
	case in.state.version == v:
		return in.state
	case in.update != nil && in.update.draft.version == v:
		return in.update.draft
	}
	return nil
}

func (s *state) references(visit func(lua.LValue)) {
	for _, cell := range s.cells {
		if cell != nil && cell.Value() != nil {
			visit(cell.Value())
		}
	}
}

func (in *instance) References(visit func(lua.LValue)) {
	if in.state == nil {
		return
	}
	in.state.references(visit)
	visit(in.environment.Value())
	for _, arg := range in.args {
		visit(arg)
	}
	if in.update != nil {
		in.update.references(visit)
	}
}

func (in *instance) WeakReferences(visit func(lua.LValue)) {
	if in.state == nil {
		return
	}
	for _, value := range in.state.records {
		if value != nil {
			visit(value)
		}
	}
}

func (in *instance) DropDead(isDead func(lua.LValue) bool) {
	if in.state == nil {
		return
	}
	for i, value := range in.state.records {
		if value != nil && isDead(value) {
			in.state.records[i] = collected
		}
	}
}

// loaded is what one service has loaded.
type loaded struct {
	reloader *Reloader
	service  *host.Service
	members  []*member
	// held has the last instance of each service file and module, which may have no function to keep it alive.
	held []heldInstance
	// traces have the files that a task has run since it began to load shared data.
	traces map[*vm.Thread]texts
	// passing is the pass that is evaluating new values, or nil.
	passing   *pass
	migrating bool
}

type heldInstance struct {
	key      string
	instance *instance
}

func (l *loaded) hold(key string, in *instance) {
	l.held = append(slices.DeleteFunc(l.held, func(h heldInstance) bool { return h.key == key }), heldInstance{key, in})
}

// dropFailed forgets the modules that raised as they loaded, which a later reload would find half made.
func (l *loaded) dropFailed(instances []*instance) {
	modules := stdlib.Loaded(l.service.Runtime())
	l.held = slices.DeleteFunc(l.held, func(h heldInstance) bool {
		return slices.Contains(instances, h.instance) && vm.GetString(modules, h.instance.name) == lua.LNil
	})
}

func (l *loaded) References(visit func(lua.LValue)) {
	for _, h := range l.held {
		visit(h.instance.anchor.Handle())
	}
}

func (l *loaded) Close() error {
	if l.reloader != nil {
		l.reloader.withdraw(l)
	}
	return nil
}
