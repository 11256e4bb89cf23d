package reload

import (
	"slices"

	lua "github.com/yuin/gopher-lua"

	"luanet/luabind/internal/host"
	"luanet/luabind/internal/lua/vm"
)

// An instance is one run of a file's chunk in a service. Every closure that descends from that run leads to it.
type instance struct {
	anchor      vm.Anchor
	environment *lua.Upvalue
	args        []lua.LValue
	state       *state
	// update is the reload that is under way, or nil.
	update *update
}

// A state holds an instance's top-level variables and first values, by the numbers of one version.
type state struct {
	version *version
	cells   []*lua.Upvalue // nil for a constant, and for what is not yet declared
	records []lua.LValue   // nil for what was not recorded
}

// collected stands for a first value that nothing holds any more, so the program must have replaced it.
var collected = &vm.Light{}

func newState(v *version) *state {
	return &state{v, make([]*lua.Upvalue, v.variableCount), make([]lua.LValue, v.recordCount)}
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
	v.reloader.enroll(host.Of(L), v)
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
	keys     []string
	// held has the last instance of each service file and module, which may have no function to keep it alive.
	held []heldInstance
}

type heldInstance struct {
	key      string
	instance *instance
}

func (l *loaded) hold(key string, in *instance) {
	l.held = append(slices.DeleteFunc(l.held, func(h heldInstance) bool { return h.key == key }), heldInstance{key, in})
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
