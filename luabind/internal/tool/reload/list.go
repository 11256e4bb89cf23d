package reload

import (
	"fmt"
	"slices"

	lua "github.com/yuin/gopher-lua"

	"luanet/luabind/internal/lua/rows"
	"luanet/luabind/internal/lua/syntax"
	"luanet/luabind/internal/lua/vm"
)

// How the items of two list literals differ, and how a list takes that.

func itemsOf(literal *syntax.Table) (items []source) {
	for _, field := range literal.Fields {
		if field.Key == nil {
			items = append(items, source{expr: field.Value})
		}
	}
	return items
}

// rowOf leaves Print to its caller. A field such as "id = ITEM.bread" counts by its text.
func rowOf(e syntax.Expr) (row rows.Row) {
	literal, position := literalOf(e), int64(0)
	if literal == nil {
		return row
	}
	for _, field := range literal.Fields {
		key := constantOf(field.Key)
		if field.Key == nil {
			position++
			key = vm.Integer(position)
		}
		if value := plainValue(field.Value); key != nil && value != nil {
			row.Fields = append(row.Fields, rows.Field{Key: key, Value: value})
		}
	}
	return row
}

func plainValue(e syntax.Expr) lua.LValue {
	if index, ok := e.(*syntax.Index); ok {
		if key, ok := index.Key.(*syntax.String); ok {
			return lua.LString("." + key.Value)
		}
	}
	return constantOf(e)
}

// An alignment has the old position of each new item, or -1.
type alignment struct {
	origins []int
	// sure is false if a row that has no match may have been edited rather than removed.
	sure bool
}

// A sorting has the positions of a list's items, by kind.
type sorting struct {
	rowsAt, functionsAt, othersAt []int
	rows                          []rows.Row
	functions                     []labelled
}

func (s *side) sortItems(items []source) (found sorting) {
	for i, item := range items {
		switch {
		case isFunction(item.expr):
			found.functionsAt, found.functions = append(found.functionsAt, i), append(found.functions, labelled{node: item.expr})
		case contains(item.expr, mayBuild):
			row := rowOf(item.expr)
			row.Print = uint64(s.deep.of(item.expr))
			found.rowsAt, found.rows = append(found.rowsAt, i), append(found.rows, row)
		default:
			found.othersAt = append(found.othersAt, i)
		}
	}
	return found
}

func (p *plan) align(before, after *syntax.Table) *alignment {
	if p.alignments[after] != nil {
		return p.alignments[after]
	}
	oldItems, newItems := itemsOf(before), itemsOf(after)
	olds, news := p.old.sortItems(oldItems), p.new.sortItems(newItems)
	a := &alignment{origins: slices.Repeat([]int{-1}, len(newItems))}
	take := func(origins, oldAt, newAt []int) {
		for i, from := range origins {
			if from >= 0 {
				a.origins[newAt[i]] = oldAt[from]
			}
		}
	}
	origins, sure := rows.Match(olds.rows, news.rows)
	take(origins, olds.rowsAt, news.rowsAt)
	take(p.recognize(olds.functions, news.functions), olds.functionsAt, news.functionsAt)
	// Nobody can hold a plain value, so it is known by its position.
	for _, i := range news.othersAt {
		if _, was := slices.BinarySearch(olds.othersAt, i); was && (len(oldItems) == len(newItems) || p.same(oldItems[i], newItems[i])) {
			a.origins[i] = i
		}
	}
	a.sure, p.alignments[after] = sure, a
	return a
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
	if len(olds)+len(news) == 0 {
		return nil
	}
	a, moved := p.align(before, after), false
	for i, from := range a.origins {
		if moved = moved || from != i && i < len(olds) || from >= 0 && from != i; from < 0 {
			continue
		}
		at := itemSite(table, i, news[i].expr.Where().Line)
		at.slot = itemSite(table, from, 0).slot
		if c := p.compare(at, olds[from], news[i]); c != nil {
			changes = append(changes, c)
		}
	}
	if moved {
		return []*change{p.reorder(table, olds, news, a, changes)}
	}
	for i := len(olds); i < len(news); i++ {
		changes = append(changes, &change{site: itemSite(table, i, news[i].expr.Where().Line), was: baseline{absent: true}, value: p.newOperand(news[i])})
	}
	for i := len(olds) - 1; i >= len(news); i-- {
		changes = append(changes, p.removal(itemSite(table, i, 0), olds[i]))
	}
	return changes
}

func (p *plan) reorder(table site, olds, news []source, a *alignment, edits []*change) *change {
	order, stays := &reordering{edits: edits}, make([]bool, len(olds))
	for i, from := range a.origins {
		item := listItem{from: from}
		if from < 0 {
			item.value = p.newOperand(news[i])
		} else {
			stays[from] = true
		}
		order.items = append(order.items, item)
	}
	for i, old := range olds {
		if order.was = append(order.was, p.baselineOf(old)); !a.sure && !stays[i] && contains(old.expr, mayBuild) {
			order.doubtful = append(order.doubtful, i)
		}
	}
	return &change{site: site{name: "the list in " + table.name, place: table.place + "[]", line: table.line}, order: order}
}

func (u *update) reorder(c *change, list *lua.LTable, wrapped bool) {
	order := c.order
	item := func(i int) lua.LValue { return vm.GetInt(list, int64(i+1)) }
	intact := item(len(order.was)) == lua.LNil
	for i, was := range order.was {
		intact = intact && (u.holds(item(i), was) || wrapped && u.behind(item(i), literalOf(was.text.expr), true) != nil)
	}
	for _, i := range order.doubtful {
		intact = intact && (wrapped || u.untouched(item(i), order.was[i].text))
	}
	for _, edit := range order.edits {
		if intact || edit.children != nil {
			u.apply(edit, list, wrapped)
		}
	}
	values := slices.Repeat([]lua.LValue{lua.LNil}, max(len(order.was), len(order.items)))
	for i, next := range order.items {
		if next.from >= 0 {
			values[i] = item(next.from)
		} else {
			values[i] = u.valueOf(next.value)
		}
	}
	if u.took[c] = intact; !intact {
		u.tell(kept, c)
		return
	}
	for i, value := range values {
		if value != nil {
			u.store(rawField(list, vm.Integer(int64(i+1))), value)
		}
	}
	u.tell(changed, c)
	if len(order.doubtful) > 0 {
		text := fmt.Sprintf("%s in %s could not be told apart from the new ones; those that are held keep their data", count(len(order.doubtful), "row"), c.name)
		u.notes = append(u.notes, note{kind: replaced, line: c.line, text: text})
	}
}

// rowIn returns the row that the old text made if it is anywhere in list, which the program may have sorted, or else nil.
func (u *update) rowIn(list *lua.LTable, was baseline) *lua.LTable {
	if u.members[list] == nil {
		u.members[list] = map[lua.LValue]bool{}
		for _, item := range vm.Array(list) {
			u.members[list][item] = true
		}
	}
	if row, ok := u.valueOf(was.value).(*lua.LTable); ok && u.members[list][row] {
		return row
	}
	return nil
}
