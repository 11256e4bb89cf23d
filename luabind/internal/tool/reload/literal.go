package reload

import (
	"fmt"
	"slices"

	"luanet/luabind/internal/lua/syntax"
	"luanet/luabind/internal/lua/vm"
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
	for _, field := range after.Fields {
		subscript, value := p.new.subscript(field.Key), source{expr: field.Value}
		switch old, existed := olds[subscript]; {
		case news[subscript] != field:
		case existed:
			p.carryOne(source{expr: old.Key}, source{expr: field.Key})
			changes = append(changes, p.compare(p.new.fieldSite(table, field, p.oldOperand(source{expr: old.Key})), source{expr: old.Value}, value))
		case p.old.places[table.place+subscript] == nil || p.new.places[table.place+subscript] != nil:
			at := p.new.fieldSite(table, field, p.newOperand(source{expr: field.Key}))
			changes = append(changes, &change{site: at, was: baseline{absent: true}, value: p.newOperand(value)})
		}
	}
	return changes
}

func itemsOf(literal *syntax.Table) (items []source) {
	for _, field := range literal.Fields {
		if field.Key == nil {
			items = append(items, source{expr: field.Value})
		}
	}
	return items
}

func itemSite(table site, position, line int) site {
	subscript := fmt.Sprintf("[%d]", position+1)
	return site{
		name: table.name + subscript, place: table.place + subscript, line: line, isItem: true,
		slot: slot{kind: inField, path: []*operand{{constant: vm.Integer(int64(position + 1))}}},
	}
}

func (p *plan) compareItems(table site, before, after *syntax.Table) (changes []*change) {
	olds, news := itemsOf(before), itemsOf(after)
	origins := p.alignItems(olds, news)
	moved := false
	for i, from := range origins {
		moved = moved || from >= 0 && from != i
	}
	for i, from := range origins {
		at := itemSite(table, i, news[i].expr.Where().Line)
		if from >= 0 {
			changes = append(changes, p.compare(at, olds[from], news[i]))
		} else if !moved {
			changes = append(changes, &change{site: at, was: baseline{absent: true}, value: p.newOperand(news[i])})
		}
	}
	if moved {
		// The items are edited at their new positions, so the list goes first.
		return append([]*change{p.reorder(table, olds, news, origins)}, changes...)
	}
	for i := len(olds) - 1; i >= len(news); i-- {
		changes = append(changes, p.removal(itemSite(table, i, 0), olds[i]))
	}
	return changes
}

func (p *plan) reorder(table site, olds, news []source, origins []int) *change {
	order := &reordering{}
	for _, old := range olds {
		order.was = append(order.was, p.baselineOf(old))
	}
	for i, from := range origins {
		item := listItem{from: from}
		if from < 0 {
			item.value = p.newOperand(news[i])
		}
		order.items = append(order.items, item)
	}
	return &change{site: site{name: "the list in " + table.name, line: table.line}, order: order}
}

// alignItems returns the old position of each new item, or -1. Between the items that are the same at
// both ends, tables and functions are followed to where they moved, and the rest are paired in order.
func (p *plan) alignItems(olds, news []source) []int {
	alike := func(i, j int) bool { return p.old.deep.of(olds[i].expr) == p.new.deep.of(news[j].expr) }
	origins, taken := slices.Repeat([]int{-1}, len(news)), make([]bool, len(olds))
	head, tail := 0, 0
	for ; head < min(len(olds), len(news)) && alike(head, head); head++ {
		origins[head], taken[head] = head, true
	}
	for ; head+tail < min(len(olds), len(news)) && alike(len(olds)-1-tail, len(news)-1-tail); tail++ {
		origins[len(news)-1-tail], taken[len(olds)-1-tail] = len(olds)-1-tail, true
	}
	waiting := map[fingerprint][]int{}
	for i := head; i < len(olds)-tail; i++ {
		if constantOf(olds[i].expr) == nil {
			waiting[p.old.deep.of(olds[i].expr)] = append(waiting[p.old.deep.of(olds[i].expr)], i)
		}
	}
	for j := head; j < len(news)-tail; j++ {
		if print := p.new.deep.of(news[j].expr); len(waiting[print]) > 0 {
			origins[j], waiting[print] = waiting[print][0], waiting[print][1:]
			taken[origins[j]] = true
		}
	}
	for i, j := 0, 0; j < len(news); j++ {
		for i < len(olds) && taken[i] {
			i++
		}
		if origins[j] < 0 && i < len(olds) {
			origins[j], taken[i] = i, true
		}
	}
	return origins
}
