package reload

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"luanet/luabind/internal/lua/stdlib"
	"luanet/luabind/internal/lua/syntax"
)

// A plan is the difference between two versions, as what to do to an instance. All services share it.
type plan struct {
	from     *version
	build    *build
	old, new *side
	err      error

	// oldVariable has the old number of each new variable, or -1.
	oldVariable []int
	// successors and doubtful are by the number of an old function, and editedNow by that of a new one.
	successors []*function
	// doubtful is for those that have no successor, though they may have been edited rather than removed.
	doubtful, editedNow []bool
	edited              [][2]*syntax.Function
	// carried pairs the old and new numbers of the records that stay.
	carried     [][2]int
	changes     []*change
	migrations  []migration
	evaluations map[syntax.Expr]*evaluation
	notes       []note
	alignments  map[*syntax.Table]*alignment // by the new literal
	// unmatched has the new functions that may be edits of old ones, though it is not clear of which.
	unmatched []*syntax.Function
	// constants are the edits to variables that have no cell, since the functions hold their values.
	constants []*change
	// wrappers are evaluated only where their literal cannot be edited in place.
	wrappers map[syntax.Expr]bool
	reach    *reach
}

func newPlan(from *version, to *build) *plan {
	p := &plan{from: from, build: to, evaluations: map[syntax.Expr]*evaluation{}, alignments: map[*syntax.Table]*alignment{}, wrappers: map[syntax.Expr]bool{}}
	var earlier *outline
	if earlier, p.err = newOutline(from.source, from.path); p.err != nil {
		return p
	}
	if p.err = cmp.Or(to.badID, checkWhole(earlier, to.outline, to.path)); p.err != nil {
		return p
	}
	p.old, p.new = newSide(earlier), newSide(to.outline)
	p.oldVariable = p.matchVariables()
	p.old.findPlaces()
	p.new.findPlaces()
	p.successors, p.doubtful = make([]*function, len(from.functions)), make([]bool, len(from.functions))
	p.editedNow = make([]bool, len(to.functions))
	p.matchInside(earlier.chunk.Main.Body, to.outline.chunk.Main.Body)
	p.planRemovals()
	p.planBindings()
	p.planEffects()
	p.planMigrations()
	p.reach = newReach(p)
	return p
}

// checkWhole refuses what looks like a file that is half saved. It would compile, and drop the variables of the missing half.
func checkWhole(old, edited *outline, path string) error {
	lost := ""
	switch {
	case len(old.statements) > 0 && len(edited.statements) == 0:
		lost = "any statement"
	case old.endsFile != "" && edited.endsFile == "":
		lost = old.endsFile
	default:
		return nil
	}
	lastLine := strings.Count(strings.TrimSpace(edited.chunk.Source), "\n") + 1
	return fmt.Errorf("%s:%d: the file ends without %s, as if it were half saved; if you mean that, it needs a restart", path, lastLine, lost)
}

func (p *plan) note(kind noteKind, line int, text string) {
	p.notes = append(p.notes, note{kind: kind, line: line, text: text})
}

func (p *plan) restart(line int, text string, what edit) {
	p.notes = append(p.notes, note{needsRestart, line, text, what})
}

func (p *plan) add(c *change) {
	if c != nil {
		p.changes = append(p.changes, c)
	}
}

func (s *side) describe(b *binding) string {
	switch {
	case b.variable != nil:
		return b.variable.Name
	case b.target != nil:
		return s.excerpt(b.target)
	}
	return "the returned value"
}

func (p *plan) planRemovals() {
	for _, b := range slices.Backward(p.old.bindings) {
		place := p.old.placeOf[b]
		if chain := p.old.places[place]; p.new.places[place] != nil || b != chain[len(chain)-1] {
			continue
		}
		at := site{name: p.old.describe(b), place: place, slot: p.oldSlot(b)}
		if b.target == nil {
			p.note(removed, 0, at.name)
			continue
		}
		at.isItem = contains(b.target, takesLength)
		value, found, _ := p.new.lastValue(b.target, p.old)
		switch {
		case found:
			p.add(p.compare(at, b.value, value))
		case p.mayRemove(b):
			p.add(p.withMethods(p.removal(at, b.value), p.old, b))
		default:
			p.restart(0, fmt.Sprintf("`%s` was removed, and what it replaced is not known", p.old.excerpt(b.stat)), edit{place, p.old.deep.of(b.value.expr), 0})
		}
	}
}

// mayRemove is false where the file overwrote something that is not its own, such as package.path.
func (p *plan) mayRemove(b *binding) bool {
	index, isField := b.target.(*syntax.Index)
	if !isField {
		return !stdlib.IsStandardGlobal(b.target.(*syntax.Name).Name)
	}
	parent, _, _ := p.old.lastValue(index.Object, p.old)
	literal, _ := tableOf(parent.expr)
	_, isFunction := b.value.expr.(*syntax.Function)
	return literal != nil || isFunction
}

func (p *plan) planBindings() {
	previous, furnished := map[string]*change{}, p.furnishedTables()
	for _, b := range p.new.bindings {
		place := p.new.placeOf[b]
		olds, news := p.old.places[place], p.new.places[place]
		at := site{name: p.new.describe(b), line: b.stat.Where().Line, place: place, slot: p.newSlot(b)}
		position := slices.Index(news, b)
		var c *change
		switch {
		case previous[place] != nil:
			c = &change{site: at, follows: previous[place], value: p.newOperand(b.value)}
		case position < len(news)-1 && position < len(olds):
			p.compareOverridden(at, olds[position].value, b.value)
		case olds == nil:
			c = p.addition(at, b)
		default:
			last := olds[len(olds)-1]
			if b.target != nil {
				at.slot = p.oldSlot(last)
				p.carryPath(last.target, b.target)
			}
			c = p.compare(at, last.value, b.value)
		}
		if c != nil && c.children == nil {
			previous[place] = c
		}
		p.add(p.withMethods(p.permit(c, b, furnished), p.new, b))
	}
}

// compareOverridden is for a binding that a later one replaces anyway.
func (p *plan) compareOverridden(at site, old, value source) {
	if p.same(old, value) {
		p.carry(old, value)
	} else {
		p.restart(at.line, at.name+" was edited, but a later statement assigns it again", edit{at.place, p.old.deep.of(old.expr), p.new.deep.of(value.expr)})
	}
}

func (p *plan) addition(at site, b *binding) *change {
	if b.target == nil {
		return &change{site: at, declares: b.variable != nil, value: p.newOperand(b.value)}
	}
	old, found, owned := p.old.lastValue(b.target, p.new)
	if found {
		return p.compare(at, old, b.value)
	}
	return &change{site: at, was: baseline{absent: owned}, value: p.newOperand(b.value)}
}

// permit holds back a change that would part a running service from tables that it uses.
func (p *plan) permit(c *change, b *binding, furnished map[string]bool) *change {
	if c != nil && c.wraps != nil && (c.place == resultPlace || furnished[c.place]) {
		c.value = nil
	}
	if c == nil || c.children != nil || c.declares || c.was.absent {
		return c
	}
	if b.variable != nil && !p.hasCell(b.variable) {
		p.constants = append(p.constants, c)
		return nil
	}
	if c.place == resultPlace {
		p.restart(c.line, "the value that the file returns is a different one", c.edit())
		return nil
	}
	if furnished[c.place] {
		p.restart(c.line, c.name+" would be another table, without the fields that the file gives it", c.edit())
		return nil
	}
	return c
}

// furnishedTables returns the places whose tables get a field from a statement that both texts have.
func (p *plan) furnishedTables() map[string]bool {
	places := map[string]bool{}
	for _, b := range p.new.bindings {
		if index, ok := b.target.(*syntax.Index); ok && p.old.places[p.new.placeOf[b]] != nil {
			places[p.new.place(index.Object)] = true
		}
	}
	return places
}

func (p *plan) hasCell(local *syntax.Local) bool {
	_, ok := p.build.program.Register(local)
	return ok
}

func (p *plan) planEffects() {
	unmatched := map[fingerprint]int{}
	for _, stat := range p.old.effects {
		unmatched[p.old.shallow.of(stat)]++
	}
	for _, stat := range p.new.effects {
		if print := p.new.shallow.of(stat); unmatched[print] > 0 {
			unmatched[print]--
		} else {
			p.restart(stat.Where().Line, fmt.Sprintf("`%s` is new or edited, and was not run", p.new.excerpt(stat)), edit{fmt.Sprint(print), 0, 1})
		}
	}
	for _, stat := range p.old.effects {
		if print := p.old.shallow.of(stat); unmatched[print] > 0 {
			unmatched[print]--
			p.restart(0, fmt.Sprintf("`%s` is gone, and what it did stays", p.old.excerpt(stat)), edit{fmt.Sprint(print), 1, 0})
		}
	}
}
