package reload

import (
	"fmt"

	lua "github.com/yuin/gopher-lua"

	"luanet/luabind/internal/lua/sweep"
	"luanet/luabind/internal/lua/syntax"
	"luanet/luabind/internal/lua/vm"
)

// A verdict applies a reach to one instance.
type verdict struct {
	*update
	*reach
	// alive and running are by the number of a new function.
	alive, running map[int]bool
	known          map[*syntax.Function]bool
}

// mayRun reports whether a function's code may yet be executed, in its old form or its new one.
func (v *verdict) mayRun(f *syntax.Function) bool {
	if may, known := v.known[f]; known {
		return may
	}
	v.known[f] = false // calling itself does not keep it going
	number, holder := v.plan.new.functionNumber[f], v.holders[f]
	switch {
	case v.running[number] || v.migrations[f]:
		v.known[f] = true
	case holder != nil:
		v.known[f] = v.mayBeCalled(holder)
	case number > 0:
		v.known[f] = v.alive[number] || v.fresh[f] || v.parents[f] != v.plan.new.chunk.Main && v.mayRun(v.parents[f])
	}
	return v.known[f]
}

// mayBeCalled is for a top-level local function, which is alive whether or not anything can reach it.
func (v *verdict) mayBeCalled(holder *syntax.Local) bool {
	uses, passed := v.readings[v.plan.new.nameOf(holder)], false
	for _, use := range uses {
		if !use.called && !use.passed || v.fresh[use.name] || v.mayRun(use.in) {
			return true
		}
		passed = passed || use.passed
	}
	cell := v.draft.cells[v.plan.new.variableNumber[holder]]
	if !passed || cell == nil {
		return len(uses) == 0
	}
	closure, held := cell.Value(), false
	cell.SetValue(lua.LNil)
	defer cell.SetValue(closure)
	sweep.Walk(vm.RuntimeOf(v.L), func(object lua.LValue) { held = held || object == closure })
	return held
}

// takesEdit reports whether a function may yet be called.
func (v *verdict) takesEdit(f *syntax.Function) bool {
	switch v.startedBy[f] {
	case "":
		return v.parents[f] != nil && v.mayRun(f)
	case "fork":
		return v.takesEdit(v.parents[f])
	}
	return false
}

func (v *verdict) ticks(callback syntax.Expr) bool {
	function, isLiteral := callback.(*syntax.Function)
	return !isLiteral || v.alive[v.plan.new.functionNumber[function]]
}

func (v *verdict) restart(line int, text string, what edit) {
	v.notes = append(v.notes, note{needsRestart, line, text, what})
}

func (v *verdict) noteFunctions() {
	p := v.plan
	for _, pair := range p.edited {
		node, name := pair[1], v.names[pair[1]]
		if name == "" {
			name = "`" + p.new.excerpt(node) + "`"
		}
		what := edit{v.names[node], v.prints[pair[0]], v.prints[node]}
		switch {
		case v.migrations[node]:
		case v.takesEdit(node):
			v.notes = append(v.notes, note{kind: changed, line: node.Line, text: name})
		case v.startedBy[node] != "":
			v.restart(node.Line, fmt.Sprintf("the function given to skynet.%s was edited, and does not run again", v.startedBy[node]), what)
		default:
			v.restart(node.Line, name+" was edited, and nothing calls it again", what)
		}
	}
	for _, node := range p.unmatched {
		switch name := "`" + p.new.excerpt(node) + "`"; {
		case v.fresh[node] || v.migrations[node]:
		case v.takesEdit(v.parents[node]):
			v.notes = append(v.notes, note{kind: changed, line: node.Line, text: name + ", for those made from now on"})
		default:
			v.restart(node.Line, name+" is not clearly the edit of a running function", edit{name, 0, v.prints[node]})
		}
	}
	for _, t := range v.timers {
		if v.ticks(t.call.Args[1]) {
			v.restart(t.call.Line, "a running luanet.every keeps its period", t.edit)
		}
	}
}

// noteValue reports a value that has been given to its slot.
func (v *verdict) noteValue(c *change) {
	uses := v.readings[c.place]
	matters := len(uses) == 0
	for _, use := range uses {
		what, line := c.edit(), use.name.Where().Line
		switch {
		case use.callback != nil && v.ticks(use.callback):
			v.restart(line, "a running luanet.every keeps the period that "+c.name+" gave it", what)
		case v.fresh[use.name] || v.mayRun(use.in) && (use.in != v.plan.new.chunk.Main || !isBinding(use.stat)):
			matters = true
		case onlyChecks(use.stat):
			matters = true
		case isBinding(use.stat):
			v.restart(line, fmt.Sprintf("`%s` was computed from %s, and is not computed again", v.plan.new.excerpt(use.stat), c.name), what)
		default:
			v.restart(line, fmt.Sprintf("`%s` ran with the old %s, and does not run again", v.plan.new.excerpt(use.stat), c.name), what)
		}
	}
	if matters {
		v.tell(changed, c)
	}
}

// noteLoops names the loops that built something from a table's members, as for an index.
func (v *verdict) noteLoops(c *change) {
	for _, use := range v.readings[c.place] {
		switch use.stat.(type) {
		case *syntax.GenericFor, *syntax.NumericFor:
			if !v.mayRun(use.in) && !onlyChecks(use.stat) {
				v.restart(use.name.Where().Line, fmt.Sprintf("`%s` went over the old %s, and does not run again", v.plan.new.excerpt(use.stat), c.name), c.edit())
			}
		}
	}
}

// onlyChecks reports whether all that a statement can do is raise.
func onlyChecks(stat syntax.Stat) bool {
	return !isBinding(stat) && !contains(stat, func(n syntax.Node) bool {
		_, assigns := n.(*syntax.Assign)
		call, calls := n.(*syntax.CallStat)
		return assigns || calls && calleeName(call.Call) != "assert" && calleeName(call.Call) != "error"
	})
}

func isBinding(stat syntax.Stat) bool {
	switch stat.(type) {
	case *syntax.Declare, *syntax.Assign, *syntax.Return:
		return true
	}
	return false
}

// judge says which edits take effect, while the new code is in place.
func (u *update) judge() {
	v := &verdict{update: u, reach: u.plan.reach, alive: map[int]bool{}, running: map[int]bool{}, known: map[*syntax.Function]bool{}}
	var last *vm.Thread
	inFrames := map[*function]bool{}
	u.job.eachFrame(vm.RuntimeOf(u.L), func(thread *vm.Thread, frame *vm.Frame, origin *function) {
		if instanceOf(frame.Fn) != u.instance {
			return
		} else if origin.number == 0 {
			v.running[0] = true
			return
		}
		successor := u.successorOf(origin)
		if inFrames[origin] = true; successor != nil {
			v.running[successor.number] = true
		}
		// Only the innermost edited function of a task is named.
		if thread != last && (successor != nil && u.plan.editedNow[successor.number] || successor == nil && origin.version == u.plan.from) {
			last, u.notes = thread, append(u.notes, note{kind: onOldCode, line: frame.Line(), text: "task"})
		}
	})
	for _, fn := range u.found.closures[u.instance] {
		origin := originOf(fn)
		if successor := u.successorOf(origin); successor != nil {
			v.alive[successor.number] = true
		} else if origin.version == u.plan.from && u.plan.doubtful[origin.number] && !inFrames[origin] {
			u.notes = append(u.notes, note{kind: onOldCode, line: origin.proto.LineDefined, text: "closure"})
		}
	}
	v.noteFunctions()
	for _, c := range u.given {
		v.noteValue(c)
	}
	for _, c := range u.regrouped {
		v.noteLoops(c)
	}
}
