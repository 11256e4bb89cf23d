package reload

import (
	"slices"
	"strings"

	lua "github.com/yuin/gopher-lua"

	"luanet/luabind/internal/lua/syntax"
	"luanet/luabind/internal/lua/vm"
)

// An update carries out a plan on one instance. It makes two passes. The first evaluates
// the new values and is undone; once that has gone well in every service, the second stays.
type update struct {
	instance *instance
	plan     *plan
	draft    *state
	// results spare the second pass from evaluating again.
	results map[*evaluation][]lua.LValue
	// declared has the new variables that have their value. Old code cannot see those, so they are never undone.
	declared map[*change]bool

	*pass
	took map[*change]bool
}

// A pass is one go over a service's instances.
type pass struct {
	L    *lua.LState
	mode passMode
	// journal has one function for each step taken, which undoes it, and called again redoes it.
	journal []func()
	held    []lua.LValue // what the journal has displaced
	notes   []note
	// late has the table, key and value of each store that must go through a metamethod.
	late [][3]lua.LValue
	// guessing is true once a dry run has left out an evaluation, so that later ones prove nothing.
	guessing bool
}

type passMode uint8

const (
	dryRun passMode = iota
	trial
	commit
)

func (p *pass) step(toggle func()) {
	toggle()
	p.journal = append(p.journal, toggle)
}

func (p *pass) undo() {
	for _, toggle := range slices.Backward(p.journal) {
		toggle()
	}
}

func (p *pass) redo() {
	for _, toggle := range p.journal {
		toggle()
	}
}

// An access reads and writes one slot without running Lua code.
type access struct {
	get func() lua.LValue
	set func(lua.LValue)
}

func (p *pass) store(at access, value lua.LValue) {
	p.held = append(p.held, at.get(), value)
	p.step(func() {
		displaced := at.get()
		at.set(value)
		value = displaced
	})
}

func newUpdate(in *instance, p *plan, startCells map[string]*lua.Upvalue) *update {
	u := &update{instance: in, plan: p, draft: newState(p.build.version), results: map[*evaluation][]lua.LValue{}, declared: map[*change]bool{}}
	for number, old := range p.oldVariable {
		local := p.new.variables[number]
		switch {
		case old >= 0 && in.state.cells[old] != nil:
			u.draft.cells[number] = in.state.cells[old]
		case old < 0 && startCells[local.Name] != nil && local.Value == nil:
			u.draft.cells[number] = startCells[local.Name] // it was moved out of the start function
		case old < 0 || p.old.variables[old].Attribute == syntax.Const:
			u.draft.cells[number] = vm.NewUpvalue(lua.LNil)
		}
	}
	return u
}

func (u *update) references(visit func(lua.LValue)) {
	u.draft.references(visit)
	lists := [][]lua.LValue{u.draft.records}
	if u.pass != nil {
		lists = append(lists, u.held)
	}
	for _, results := range u.results {
		lists = append(lists, results)
	}
	for _, value := range slices.Concat(lists...) {
		if value != nil {
			visit(value)
		}
	}
}

func (u *update) applyChanges() {
	u.took = map[*change]bool{}
	for _, pair := range u.plan.carried {
		u.draft.records[pair[1]] = u.instance.state.records[pair[0]]
	}
	for _, c := range u.plan.changes {
		u.apply(c, nil)
	}
	for _, migration := range u.plan.migrations {
		if results := u.evaluate(migration); results != nil && (len(results) == 0 || results[0].Type() != lua.LTFunction) {
			u.raise(migration.origin.proto.DbgSourcePositions[0], "on_reload takes a function")
		}
	}
}

func (u *update) raise(line int, text string) {
	vm.Throw(lua.LString(note{line: line, text: text}.describe(u.plan.build.path)))
}

func (u *update) tell(kind noteKind, c *change) {
	u.notes = append(u.notes, note{kind, c.line, c.name})
}

func (u *update) apply(c *change, parent *lua.LTable) {
	if c.order != nil {
		u.reorder(c, parent)
		return
	}
	value := lua.LNil
	if c.value != nil {
		value = u.valueOf(c.value)
	}
	at, reachable := u.locate(c, parent)
	if c.declares {
		if !u.declared[c] && value != nil && value != lua.LNil {
			at.set(value)
		}
		u.declared[c], u.took[c] = true, true
		u.tell(added, c)
		return
	}
	u.took[c] = reachable && (c.follows == nil && u.holds(at.get(), c.was) || u.took[c.follows])
	switch {
	case !reachable && u.guessing:
		u.tell(added, c)
	case !u.took[c]:
		u.tell(kept, c)
		u.evaluateAll(c.children)
	case c.children != nil:
		for _, child := range c.children {
			u.apply(child, at.get().(*lua.LTable))
		}
	default:
		if value != nil {
			u.store(at, value)
		}
		u.tell(c.outcome(), c)
	}
}

func (c *change) outcome() noteKind {
	switch {
	case c.value == nil:
		return removed
	case c.was.absent:
		return added
	}
	return changed
}

// evaluateAll tries values that this service will not take, since a new service must.
func (u *update) evaluateAll(changes []*change) {
	for _, c := range changes {
		if c.value != nil {
			u.valueOf(c.value)
		}
		u.evaluateAll(c.children)
	}
}

func (u *update) reorder(c *change, list *lua.LTable) {
	was := make([]lua.LValue, len(c.order.was))
	intact := vm.GetInt(list, int64(len(was)+1)) == lua.LNil
	for i := range was {
		was[i] = vm.GetInt(list, int64(i+1))
		intact = intact && u.holds(was[i], c.order.was[i])
	}
	for i := range max(len(was), len(c.order.items)) {
		value := lua.LNil
		if i < len(c.order.items) {
			if item := c.order.items[i]; item.from >= 0 {
				value = was[item.from]
			} else {
				value = u.valueOf(item.value)
			}
		}
		if intact && value != nil {
			u.store(rawField(list, vm.Integer(int64(i+1))), value)
		}
	}
	if intact {
		u.tell(changed, c)
	} else {
		u.tell(kept, c)
	}
}

// holds reports whether a slot's value is still the one that the old text gave it.
func (u *update) holds(current lua.LValue, was baseline) bool {
	fn, isFunction := current.(*lua.LFunction)
	switch {
	case was.absent:
		// A new definition may replace a function, as it would when the file loads.
		return current == lua.LNil || isFunction
	case was.function != nil:
		if !isFunction || instanceOf(fn) != u.instance {
			return false
		}
		origin, successor := originOf(fn), u.plan.successors[was.function.number]
		return origin.is(was.function) || origin.is(successor)
	case was.value != nil:
		// The last call of a list is not recorded, so it counts as unchanged.
		first := u.valueOf(was.value)
		return first == nil && current.Type() != lua.LTTable || first == current || first != first && current != current //nolint:staticcheck // NaN
	}
	return true
}

func (f *function) is(other *function) bool {
	return f != nil && other != nil && f.version == other.version && f.number == other.number
}

// valueOf returns Go's nil for a value that is not known.
func (u *update) valueOf(o *operand) lua.LValue {
	switch {
	case o.constant != nil:
		return o.constant
	case o.record != nil:
		if *o.record < 0 {
			return nil
		}
		return u.instance.state.records[*o.record]
	case o.cell != nil:
		state := u.draft
		if o.cell.old {
			state = u.instance.state
		}
		if cell := u.cell(state, o.cell.variable); cell != nil {
			return cell.Value()
		}
		return nil
	}
	results, value := u.evaluate(o.evaluation), lua.LNil
	if results == nil {
		return nil
	} else if o.pick < len(results) {
		value = results[o.pick]
	}
	if o.keepAs >= 0 {
		u.draft.records[o.keepAs] = value
	}
	return value
}

func (u *update) cell(s *state, variable int) *lua.Upvalue {
	if variable == environment {
		return u.instance.environment
	}
	return s.cells[variable]
}

// evaluate returns nil for what a dry run leaves out.
func (u *update) evaluate(e *evaluation) []lua.LValue {
	if results, done := u.results[e]; done {
		return results
	}
	if u.mode == dryRun && e.calls {
		u.guessing = true
		return nil
	}
	fn := &lua.LFunction{Proto: &e.origin.proto.FunctionProto}
	u.instance.anchor.Attach(fn)
	for _, captured := range e.origin.captures {
		cell := u.cell(u.draft, captured.variable)
		if cell == nil {
			u.raise(e.origin.proto.DbgSourcePositions[0], "the file is still loading, and has not yet declared "+captured.name)
		}
		fn.Upvalues = append(fn.Upvalues, cell)
	}
	L, top := u.L, u.L.GetTop()
	L.Push(fn)
	if err := vm.PCall(L, vm.Return(L, u.instance.args...), lua.MultRet, nil); err != nil && u.guessing {
		return nil
	} else if err != nil {
		u.raiseFrom(e, vm.Display(L, err.Value))
	}
	u.results[e] = append([]lua.LValue{}, vm.Args(L)[top:]...)
	L.SetTop(top)
	return u.results[e]
}

// raiseFrom names the expression's own line, unless the error does.
func (u *update) raiseFrom(e *evaluation, text string) {
	if strings.HasPrefix(text, e.origin.proto.SourceName+":") {
		vm.Throw(lua.LString(text))
	}
	u.raise(e.origin.proto.DbgSourcePositions[0], text)
}
