package edition

import (
	"hash/maphash"

	lua "github.com/yuin/gopher-lua"

	"luanet/luabind/internal/lua/codec"
	"luanet/luabind/internal/lua/rows"
	"luanet/luabind/internal/lua/vm"
)

// Staged returns what a module's stage function gives the reload: how many services read the name, and
// a function that any goroutine may call to publish. That fails if another version has come meanwhile.
func Staged(readers int, publish func() bool) lua.LValue {
	return &vm.Light{Value: func() (int, func() bool) { return readers, publish }}
}

// A Matcher compares an edition with the next, for a reload. It reads a live view as its latest data.
type Matcher struct {
	L      *lua.LState
	seed   maphash.Seed
	prints map[*lua.LTable]uint64
	pacer  vm.Pacer
}

// NewMatcher returns one that remembers the tables that it has read.
func NewMatcher(L *lua.LState) *Matcher {
	return &Matcher{L: L, seed: maphash.MakeSeed(), prints: map[*lua.LTable]uint64{}}
}

func (m *Matcher) each(t *lua.LTable, visit func(key, value lua.LValue)) {
	if m.pacer.Step(m.L); !vm.IsView(t) && vm.Metafield(m.L, t, "__pairs") != lua.LNil {
		codec.Pairs(m.L, t, visit)
	} else {
		vm.ForEach(t, visit)
	}
}

// Print is the same for values that have the same content.
func (m *Matcher) Print(v lua.LValue) uint64 {
	t, isTable := v.(*lua.LTable)
	if !isTable {
		return maphash.Comparable(m.seed, v)
	}
	if m.prints[t] == 0 {
		m.prints[t] = 1 // for a table inside itself
		sum := uint64(0)
		m.each(t, func(key, value lua.LValue) {
			sum += maphash.Comparable(m.seed, [2]uint64{m.Print(key), m.Print(value)})
		})
		m.prints[t] = sum | 1
	}
	return m.prints[t]
}

// rowsOf returns the tables in the list that t begins with, and their keys.
func (m *Matcher) rowsOf(t *lua.LTable) (found []rows.Row, keys []lua.LValue) {
	position := int64(1)
	m.each(t, func(key, value lua.LValue) {
		if key != vm.Integer(position) {
			return
		}
		position++
		if table, ok := value.(*lua.LTable); ok {
			row := rows.Row{Print: m.Print(table)}
			m.each(table, func(key, value lua.LValue) {
				if IsPlain(key) && IsPlain(value) {
					row.Fields = append(row.Fields, rows.Field{Key: key, Value: value})
				}
			})
			found, keys = append(found, row), append(keys, key)
		}
	})
	return found, keys
}

// Origins returns a function that gives the key under which a table of after stood in before, or LNil for a new row.
func (m *Matcher) Origins(before, after *lua.LTable) func(key lua.LValue) lua.LValue {
	olds, oldKeys := m.rowsOf(before)
	news, newKeys := m.rowsOf(after)
	moves := map[lua.LValue]lua.LValue{}
	for _, key := range oldKeys {
		moves[key] = lua.LNil
	}
	if len(news) > 0 {
		origins, _ := rows.Match(olds, news)
		for i, from := range origins {
			if moves[newKeys[i]] = lua.LNil; from >= 0 {
				moves[newKeys[i]] = oldKeys[from]
			}
		}
	}
	return func(key lua.LValue) lua.LValue {
		if old, isRow := moves[key]; isRow {
			return old
		}
		return key
	}
}
