package reload

import (
	"maps"
	"slices"

	lua "github.com/yuin/gopher-lua"

	"luanet/luabind/internal/lua/syntax"
	"luanet/luabind/internal/lua/vm"
)

// An update carries out a plan on one instance. It makes two passes. The first evaluates
// the new values and is undone; once that has gone well in every service, the second stays.
type update struct {
	instance *instance
	member   *member
	plan     *plan
	draft    *state
	// results spare the second pass from evaluating again.
	results map[*evaluation][]lua.LValue
	// declared has the new variables that have their value. Old code cannot see those, so they are never undone.
	declared map[*change]bool

	*pass
	// The rest are of one pass.
	took  map[*change]bool
	notes []note
	// given has the changes whose slots have an edited value now, and renamed the migrations that have run under another id.
	given   []*change
	renamed []string
	// regrouped has the changes to tables that have gained or lost a member.
	regrouped []*change
}

// A pass is one go over a service's instances.
type pass struct {
	L      *lua.LState
	thread *vm.Thread
	job    *job
	mode   passMode
	found  *survey
	due    []due
	// required has the modules that new values have loaded.
	required []*instance
	copies   map[*lua.LTable][]*lua.LTable
	members  map[*lua.LTable]map[lua.LValue]bool
	// journal has one function for each step taken, which undoes it, and called again redoes it.
	journal []func()
	held    []lua.LValue // what the journal has displaced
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
	address
}

// An address tells a variable or a plain field from all others. It is zero for any other slot.
type address struct {
	cell  *lua.Upvalue
	table *lua.LTable
	key   lua.LValue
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
	u := &update{instance: in, member: in.member, plan: p, draft: newState(p.build.version), results: map[*evaluation][]lua.LValue{}, declared: map[*change]bool{}}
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
	u.draft.firsts = maps.Clone(u.instance.state.firsts)
	for _, pair := range u.plan.carried {
		// What the first pass has evaluated stays.
		if u.draft.records[pair[1]] != nil {
			continue
		}
		u.draft.records[pair[1]] = u.instance.state.records[pair[0]]
		if born, built := u.instance.state.births[pair[0]]; built {
			u.draft.setBirth(pair[1], born)
		}
	}
	for _, c := range u.plan.changes {
		u.apply(c, nil, false)
	}
	u.findDue()
}

func (u *update) raise(line int, text string) {
	vm.Throw(lua.LString(note{line: line, text: text}.describe(u.plan.build.path)))
}

func (u *update) tell(kind noteKind, c *change) {
	u.notes = append(u.notes, note{kind: kind, line: c.line, text: c.name})
}

// apply makes a change to a slot of parent, if that is not nil. wrapped is true inside a literal that a call has wrapped.
func (u *update) apply(c *change, parent *lua.LTable, wrapped bool) {
	switch {
	case c.order != nil:
		u.reorder(c, parent, wrapped)
	case c.children != nil:
		u.applyInside(c, parent, wrapped)
	default:
		u.replace(c, parent, wrapped)
	}
}

func (u *update) applyInside(c *change, parent *lua.LTable, wrapped bool) {
	var table *lua.LTable
	at, reachable := u.locate(c, parent)
	switch {
	case !reachable:
	case wrapped:
		table = u.behind(at.get(), literalOf(c.was.text.expr), true)
	case !u.holds(at.get(), c.was) && (c.wraps == nil || c.slot.kind != inResult):
		if c.isItem && parent != nil && c.wraps == nil {
			table = u.rowIn(parent, c.was)
		}
	case c.wraps == nil:
		table, _ = at.get().(*lua.LTable)
	default:
		if table = u.behind(at.get(), c.wraps, false); table == nil && c.value != nil {
			u.replace(c, parent, wrapped)
			return
		} else if table == nil {
			u.notes = append(u.notes, note{needsRestart, c.line, c.name + " was made from the edited table by a call, and does not show that table", c.edit()})
			return
		}
	}
	switch {
	case table != nil:
		for _, child := range c.children {
			u.apply(child, table, wrapped || c.wraps != nil)
		}
		if slices.ContainsFunc(c.children, func(child *change) bool { return child.regroups() && u.took[child] }) {
			u.regrouped = append(u.regrouped, c)
		}
	case !reachable && u.guessing:
		u.tell(added, c)
	default:
		u.tell(kept, c)
		u.evaluateAll(c.children)
	}
}

func (u *update) replace(c *change, parent *lua.LTable, wrapped bool) {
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
	u.took[c] = reachable && (c.follows == nil && u.mayReplace(c, at, wrapped) || u.took[c.follows])
	switch {
	case !reachable && u.guessing:
		u.tell(added, c)
		return
	case !u.took[c]:
		u.keepFirst(at.address, c.was)
		u.tell(kept, c)
		return
	case value != nil:
		delete(u.draft.firsts, at.address)
		u.storeInCopies(c, at, value)
		u.store(at, value)
	}
	switch {
	case c.value == nil:
		u.tell(removed, c)
	case c.was.absent:
		u.tell(added, c)
	default:
		u.given = append(u.given, c)
	}
}

// keepFirst is so that a value which the program happens to share with the edited text does not pass for unchanged.
func (u *update) keepFirst(slot address, was baseline) {
	if slot == (address{}) || was.value == nil || was.value.constant == nil || u.draft.firsts[slot] != nil {
		return
	} else if u.draft.firsts == nil {
		u.draft.firsts = map[address]lua.LValue{}
	}
	u.draft.firsts[slot] = was.value.constant
}

// mayReplace lets a row be removed from its list whatever it has, since that is what the edit says.
func (u *update) mayReplace(c *change, at access, wrapped bool) bool {
	current := at.get()
	if first, known := u.draft.firsts[at.address]; known && !c.isItem {
		return current == first
	} else if c.isItem && c.was.absent {
		return current == lua.LNil
	} else if wrapped && u.behind(current, literalOf(c.was.text.expr), true) != nil {
		return true
	}
	return u.holds(current, c.was) && (c.isItem && c.value == nil || u.untouched(current, c.was.text))
}

// evaluateAll tries values that this service will not take, since a new service must.
func (u *update) evaluateAll(changes []*change) {
	for _, c := range changes {
		if c.value != nil && c.wraps == nil {
			u.valueOf(c.value)
		}
		u.evaluateAll(c.children)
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
