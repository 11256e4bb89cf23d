package reload

import (
	"slices"

	"luanet/luabind/internal/lua/syntax"
)

// Whether an edit takes effect. It has none in code that has run and cannot run again, nor
// through a value that only such code reads. Which code that is, each service must say for itself.

// A reach is what the new text says about that. All services share it.
type reach struct {
	parents map[*syntax.Function]*syntax.Function
	// startedBy has the functions that are given to start, init or fork, each of which calls it once.
	startedBy map[*syntax.Function]string
	// holders has the variable of each top-level local function, and names a name for each bound one.
	holders map[*syntax.Function]*syntax.Local
	names   map[*syntax.Function]string
	// fresh has what the reload itself evaluates, and migrations their functions.
	fresh, migrations map[syntax.Node]bool
	// readings are by place, for the edited values and the top-level local functions.
	readings map[string][]reading
	timers   []timer
	// prints are those of the edited functions, old and new.
	prints map[*syntax.Function]fingerprint
}

// A reading is one use of a value.
type reading struct {
	in   *syntax.Function
	stat syntax.Stat
	name syntax.Expr
	// callback is that of the luanet.every whose period this is, or nil.
	callback       syntax.Expr
	called, passed bool
}

// A timer is a call of luanet.every whose period was edited.
type timer struct {
	call *syntax.Call
	edit edit
}

func isEvery(call *syntax.Call) bool { return calleeName(call) == "every" && len(call.Args) == 2 }

func newReach(p *plan) *reach {
	r := &reach{
		parents: map[*syntax.Function]*syntax.Function{}, startedBy: map[*syntax.Function]string{},
		holders: map[*syntax.Function]*syntax.Local{}, names: map[*syntax.Function]string{},
		fresh: map[syntax.Node]bool{}, migrations: map[syntax.Node]bool{}, readings: map[string][]reading{},
		prints: map[*syntax.Function]fingerprint{},
	}
	for _, b := range p.new.bindings {
		if function, ok := b.value.expr.(*syntax.Function); ok {
			if r.names[function] = "function " + p.new.describe(b); b.variable != nil && !b.variable.Assigned {
				r.holders[function], r.readings[p.new.placeOf[b]] = b.variable, nil
			}
		}
	}
	r.want(slices.Concat(p.changes, p.constants))
	for e := range p.evaluations {
		if p.wrappers[e] {
			continue
		}
		syntax.Walk(e, func(n syntax.Node) bool {
			r.fresh[n] = true
			return !isFunction(n)
		})
	}
	for _, call := range p.new.migrations {
		r.migrations[p.new.bodyOf(call.Args[len(call.Args)-1])] = true
	}
	r.read(p.new, p.new.chunk.Main)
	for _, pair := range p.edited {
		r.compareTimers(p, pair[0], pair[1])
		r.prints[pair[0]], r.prints[pair[1]] = p.old.shallow.of(pair[0].Body), p.new.shallow.of(pair[1].Body)
	}
	for _, function := range p.unmatched {
		r.prints[function] = p.new.shallow.of(function.Body)
	}
	return r
}

func (r *reach) want(changes []*change) {
	for _, c := range changes {
		if c.order != nil {
			r.want(c.order.edits)
		} else if r.want(c.children); c.children == nil && !c.declares && !c.was.absent || slices.ContainsFunc(c.children, (*change).regroups) {
			r.readings[c.place] = nil
		}
	}
}

// bodyOf follows a name to the function that the file gives it.
func (s *side) bodyOf(e syntax.Expr) syntax.Expr {
	if named, found, _ := s.lastValue(e, s); found && named.expr != nil {
		return named.expr
	}
	return e
}

func (r *reach) read(s *side, function *syntax.Function) {
	uses, targets := map[syntax.Node]reading{}, map[syntax.Node]bool{}
	var stat syntax.Stat
	syntax.Walk(function.Body, func(n syntax.Node) bool {
		if inner, ok := n.(syntax.Stat); ok {
			stat = inner
		}
		switch n := n.(type) {
		case *syntax.Function:
			r.parents[n] = function
			r.read(s, n)
			return false
		case *syntax.FunctionStat:
			targets[n.Target] = true
		case *syntax.Assign:
			for _, target := range n.Targets {
				targets[target] = true
			}
		case *syntax.Call:
			r.readCall(s, n, stat, uses)
		case *syntax.Name, *syntax.Index:
			place := s.place(n.(syntax.Expr))
			if earlier, wanted := r.readings[place]; wanted && !targets[n] {
				use := uses[n]
				use.in, use.stat, use.name = function, stat, n.(syntax.Expr)
				r.readings[place] = append(earlier, use)
			}
		}
		return true
	})
}

func (r *reach) readCall(s *side, call *syntax.Call, stat syntax.Stat, uses map[syntax.Node]reading) {
	uses[call.Callee] = reading{called: true}
	_, isEffect := stat.(*syntax.CallStat)
	for _, arg := range call.Args {
		uses[arg] = reading{passed: isEffect}
	}
	switch name := calleeName(call); {
	case isEvery(call):
		syntax.Walk(call.Args[0], func(n syntax.Node) bool {
			uses[n] = reading{callback: call.Args[1]}
			return true
		})
	case len(call.Args) == 0:
	case name == "fork" && isFunction(call.Args[0]):
		r.startedBy[call.Args[0].(*syntax.Function)] = name
	case onlyArgument(stat, "start") != nil || onlyArgument(stat, "init") != nil:
		if body, ok := s.bodyOf(call.Args[0]).(*syntax.Function); ok && (name == "start" || name == "init") && slices.Contains(s.effects, stat) {
			r.startedBy[body] = name
		}
	}
}

func (r *reach) compareTimers(p *plan, old, function *syntax.Function) {
	timersIn := func(f *syntax.Function) (calls []*syntax.Call) {
		contains(f.Body, func(n syntax.Node) bool {
			if call, ok := n.(*syntax.Call); ok && isEvery(call) {
				calls = append(calls, call)
			}
			return false
		})
		return calls
	}
	olds := timersIn(old)
	for _, call := range timersIn(function) {
		at := slices.IndexFunc(olds, func(was *syntax.Call) bool { return p.same(source{expr: was.Args[1]}, source{expr: call.Args[1]}) })
		if at < 0 {
			continue
		}
		if from, to := p.old.shallow.of(olds[at].Args[0]), p.new.shallow.of(call.Args[0]); from != to {
			r.timers = append(r.timers, timer{call, edit{"period " + r.names[function], from, to}})
		}
	}
}
