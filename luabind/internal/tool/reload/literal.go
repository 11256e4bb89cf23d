package reload

import (
	"luanet/luabind/internal/lua/rows"
	"luanet/luabind/internal/lua/syntax"
)

// How two table literals differ.

func (s *side) fieldSite(table site, field syntax.Field, key *operand) site {
	name := "[" + s.excerpt(field.Key) + "]"
	if text, ok := field.Key.(*syntax.String); ok {
		name = "." + text.Value
	}
	return site{
		name: table.name + name, place: table.place + s.subscript(field.Key), line: field.Value.Where().Line,
		slot: slot{kind: inField, path: []*operand{key}},
	}
}

func (s *side) keyedFields(literal *syntax.Table) map[string]syntax.Field {
	fields := map[string]syntax.Field{}
	for _, field := range literal.Fields {
		if field.Key != nil {
			fields[s.subscript(field.Key)] = field
		}
	}
	return fields
}

func (p *plan) compareFields(table site, before, after *syntax.Table) (changes []*change) {
	olds, news := p.old.keyedFields(before), p.new.keyedFields(after)
	for _, field := range before.Fields {
		if subscript := p.old.subscript(field.Key); olds[subscript] == field && news[subscript].Key == nil && p.new.places[table.place+subscript] == nil {
			changes = append(changes, p.removal(p.old.fieldSite(table, field, p.oldOperand(source{expr: field.Key})), source{expr: field.Value}))
		}
	}
	oldKeys, newKeys := numberedRows(before), numberedRows(after)
	for _, field := range after.Fields {
		subscript, value := p.new.subscript(field.Key), source{expr: field.Value}
		switch old, existed := olds[subscript]; {
		case news[subscript] != field:
		case existed:
			p.carryOne(source{expr: old.Key}, source{expr: field.Key})
			at := p.new.fieldSite(table, field, p.oldOperand(source{expr: old.Key}))
			if _, numbered := field.Key.(*syntax.Integer); numbered && isOtherRow(old.Value, field.Value, oldKeys, newKeys) {
				changes = append(changes, &change{site: at, was: p.baselineOf(source{expr: old.Value}), value: p.newOperand(value)})
			} else {
				changes = append(changes, p.compare(at, source{expr: old.Value}, value))
			}
		case p.old.places[table.place+subscript] == nil || p.new.places[table.place+subscript] != nil:
			at := p.new.fieldSite(table, field, p.newOperand(source{expr: field.Key}))
			changes = append(changes, &change{site: at, was: baseline{absent: true}, value: p.newOperand(value)})
		}
	}
	methods := p.old.methodsOf(table.place, before)
	for _, c := range changes {
		if c != nil {
			c.methods = methods
		}
	}
	return changes
}

// numberedRows returns the names of the rows that are written as "[1] = {...}".
func numberedRows(literal *syntax.Table) map[string]bool {
	names := map[string]bool{}
	for _, field := range literal.Fields {
		if _, numbered := field.Key.(*syntax.Integer); numbered {
			names[rowOf(field.Value).Name()] = true
		}
	}
	delete(names, "")
	return names
}

// isOtherRow reports whether a number has passed from one row to another.
func isOtherRow(old, row syntax.Expr, oldNames, newNames map[string]bool) bool {
	return rows.Displaced(rowOf(old).Name(), rowOf(row).Name(), oldNames, newNames)
}
