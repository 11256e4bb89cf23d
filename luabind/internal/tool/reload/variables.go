package reload

import (
	"fmt"

	"luanet/luabind/internal/lua/syntax"
)

// matchVariables pairs top-level variables by name, and finds those that were renamed.
// The result has the old number of each new variable, or -1.
func (p *plan) matchVariables() []int {
	old, fresh := p.old, p.new
	p.tellNamesakesApart()
	byName := map[string]*syntax.Local{}
	for _, local := range old.variables {
		byName[old.names[local]] = local
	}
	partner, paired := map[*syntax.Local]*syntax.Local{}, map[*syntax.Local]bool{}
	for _, local := range fresh.variables {
		if earlier := byName[fresh.names[local]]; earlier != nil {
			partner[local], paired[earlier] = earlier, true
		}
	}
	if len(partner) < len(fresh.variables) && len(partner) < len(old.variables) {
		p.findRenames(partner, paired)
	}
	numbers := make([]int, len(fresh.variables))
	for i, local := range fresh.variables {
		if numbers[i] = -1; partner[local] != nil {
			numbers[i] = old.variableNumber[partner[local]]
		}
	}
	return numbers
}

// findRenames takes a new variable for a vanished one if some statement that used the one now uses
// the other, and is otherwise the same. Like declarations alone prove nothing: most say 0 or {}.
func (p *plan) findRenames(partner map[*syntax.Local]*syntax.Local, paired map[*syntax.Local]bool) {
	vanished := func(local *syntax.Local) bool { return !paired[local] }
	appeared := func(local *syntax.Local) bool { return partner[local] == nil }
	before := map[fingerprint][]*syntax.Local{}
	for _, use := range p.old.usesOf(vanished) {
		before[use.shape] = use.locals
	}
	for _, use := range p.new.usesOf(appeared) {
		for i, earlier := range before[use.shape] {
			if local := use.locals[i]; vanished(earlier) && appeared(local) {
				partner[local], paired[earlier] = earlier, true
				p.new.names[local] = p.old.names[earlier]
				p.note(changed, local.Line, earlier.Name+" is now called "+local.Name)
			}
		}
	}
}

// A use is a statement with some variables blanked out, and those variables in order.
type use struct {
	shape  fingerprint
	locals []*syntax.Local
}

func (s *side) usesOf(wanted func(*syntax.Local) bool) (uses []use) {
	blanks := func(local *syntax.Local) bool {
		_, isTop := s.names[local]
		return isTop && wanted(local)
	}
	shapes := newPrinter(func(local *syntax.Local) string {
		if blanks(local) {
			return "?"
		}
		return s.nameOf(local)
	}, false)
	for _, stat := range s.statements {
		var locals []*syntax.Local
		syntax.Walk(stat, func(n syntax.Node) bool {
			if name, ok := n.(*syntax.Name); ok && blanks(name.Local) {
				locals = append(locals, name.Local)
			}
			return true
		})
		if locals != nil {
			uses = append(uses, use{shapes.of(stat), locals})
		}
	}
	return uses
}

// tellNamesakesApart is for a name that several blocks declare. Each variable is known by the statements that use it.
func (p *plan) tellNamesakesApart() {
	olds, news := p.old.byName(), p.new.byName()
	for name, locals := range news {
		if len(olds[name]) == 0 || len(olds[name])+len(locals) == 2 {
			continue
		}
		before, after := p.old.usersOf(olds[name]), p.new.usersOf(locals)
		origins := linkByMarks(before, after)
		inPlace := len(before) == len(after)
		for i, from := range origins {
			inPlace = inPlace && (from < 0 || from == i)
		}
		for i, from := range origins {
			if from >= 0 {
				p.new.names[locals[i]] = p.old.names[olds[name][from]]
			} else if !inPlace {
				p.new.names[locals[i]] = fmt.Sprintf("%s#new%d", name, i)
			}
		}
	}
}

func (s *side) byName() map[string][]*syntax.Local {
	locals := map[string][]*syntax.Local{}
	for _, local := range s.variables {
		locals[local.Name] = append(locals[local.Name], local)
	}
	return locals
}

// usersOf marks each variable with what the statements that use it define.
func (s *side) usersOf(locals []*syntax.Local) []marks {
	found, of := make([]marks, len(locals)), map[*syntax.Local]marks{}
	for i, local := range locals {
		found[i] = marks{}
		of[local] = found[i]
	}
	for _, b := range s.bindings {
		if b.value.expr != nil {
			syntax.Walk(b.value.expr, func(n syntax.Node) bool {
				if name, ok := n.(*syntax.Name); ok && of[name.Local] != nil {
					of[name.Local][s.describe(b)] = links
				}
				return true
			})
		}
	}
	return found
}
