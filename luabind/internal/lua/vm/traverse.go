package vm

import (
	"maps"
	"slices"

	lua "github.com/yuin/gopher-lua"
)

// A traversal that starts behind this many holes or dead keys clears them away,
// or draining a table with next(t) would take quadratic time.
const (
	longRunOfHoles = 1024
	longRunOfKeys  = 16
)

// Next returns the entry after key, as Lua's next does, or LNil at the end. The
// order is the array, then the other keys as they were first set.
func Next(L *lua.LState, t *lua.LTable, key lua.LValue) (lua.LValue, lua.LValue) {
	s, data := stateOf(L), contents(t)
	if data == noData {
		data = tableOf(Shown(L, t))
	}
	data.settle()
	item, at := -1, 0
	if number, ok := key.(lua.LNumber); ok {
		if i := int(number); lua.LNumber(i) == number && i > 0 && (i < arrayLimit || i <= len(data.array)) {
			item = i
		}
	} else if key == lua.LNil {
		item = 0
		if data == tableOf(t) {
			data.beginTraversal()
		}
	}
	if item < 0 {
		at = data.position(key, s.cursor) + 1
	} else if item = data.nextItem(item); item < len(data.array) {
		return Number(L, float64(item+1)), data.array[item]
	}
	at, value := data.nextKey(at)
	if value == nil {
		return lua.LNil, lua.LNil
	}
	s.cursor = at
	return data.keys[at], value
}

// beginTraversal does now whatever would reorder the keys later.
func (t *table) beginTraversal() {
	t.absorb()
	first := t.nextItem(0)
	if first > longRunOfHoles {
		t.demote()
	}
	if first < len(t.array) || len(t.keys) <= longRunOfKeys {
		return
	}
	// A traversal that stands on a forgotten key goes on from the first key, which
	// is right for keys that had no live one before them.
	start := 0
	if skipped, ok := t.keys[0].(gap); ok {
		start = max(int(skipped), 1)
	}
	if live, _ := t.nextKey(start); live-start < longRunOfKeys {
		return
	}
	if t.isUnindexed() {
		t.ensureIndexed()
		start = 0
	}
	live, _ := t.nextKey(start)
	for _, dead := range t.keys[start:live] {
		t.forgetKey(dead)
	}
	t.keys[0] = gap(live)
	if live > len(t.keys)/2 {
		t.reindex(t.keys[live:])
	}
}

// position returns where key stands in the order, or -1.
func (t *table) position(key lua.LValue, hint int) int {
	if hint < len(t.keys) && t.keys[hint] == key {
		return hint
	}
	if len(t.keys) <= searchableKeys {
		return slices.Index(t.keys, key)
	}
	t.ensureIndexed()
	if at, ok := t.k2i[key]; ok {
		return at
	}
	return -1
}

func (t *table) nextItem(from int) int {
	for from < len(t.array) && t.array[from] == lua.LNil {
		from++
	}
	return from
}

// nextKey finds the first live key at or after a position. The value is Go's nil if there is none.
func (t *table) nextKey(at int) (int, lua.LValue) {
	for at < len(t.keys) {
		if skipped, ok := t.keys[at].(gap); ok {
			at += max(int(skipped), 1)
		} else if value := t.hashed(t.keys[at]); value != nil {
			return at, value
		} else {
			at++
		}
	}
	return len(t.keys), nil
}

// ForEach visits t's entries in the order of Next. Meanwhile existing keys may be
// set or cleared, and the sweep may compact t, so visit may call Poll. Keys added are not seen.
func ForEach(t *lua.LTable, visit func(key, value lua.LValue)) {
	data := contents(t)
	data.settle()
	keys := data.keys
	for i := range len(data.array) {
		var item lua.LValue
		if i < len(data.array) {
			item = data.array[i]
		} else {
			item = data.hashedInt(int64(i + 1)) // the list has been demoted
		}
		if item != lua.LNil {
			visit(Integer(int64(i+1)), item)
		}
	}
	data.forKeys(keys, visit)
}

// Array returns the array part of t in place, with its holes. ForEachHashed gives the rest.
func Array(t *lua.LTable) []lua.LValue { return contents(t).array }

// ForEachHashed is ForEach for the entries outside Array.
func ForEachHashed(t *lua.LTable, visit func(key, value lua.LValue)) {
	data := contents(t)
	data.settle()
	data.forKeys(data.keys, visit)
}

// forKeys keeps to the order that it is given, since compaction gives the table a new one.
func (t *table) forKeys(keys []lua.LValue, visit func(key, value lua.LValue)) {
	for at := 0; at < len(keys); at++ {
		if skipped, ok := keys[at].(gap); ok {
			at += max(int(skipped), 1) - 1
		} else if value := t.hashed(keys[at]); value != nil {
			visit(keys[at], value)
		}
	}
}

// A Converter gives the value to store in a copy. It is asked about every key and value.
type Converter interface {
	Convert(v lua.LValue) lua.LValue
}

// Copy returns t's entries, converted, in a new table with no metatable. No Lua code may run meanwhile.
func Copy(t *lua.LTable, converter Converter) *lua.LTable {
	source := contents(t)
	source.settle()
	var copied *table
	// With no dict, not even a dead key is an object, so the order can go to another service.
	if source.dict == nil && len(source.strdict) > 0 && len(source.keys) <= 2*len(source.strdict)+1 {
		copied = source.copyRecord(converter)
	} else {
		copied = tableOf(NewTable(0, len(source.strdict)))
		for at, value := source.nextKey(0); value != nil; at, value = source.nextKey(at + 1) {
			if key := converter.Convert(source.keys[at]); key.Type() == lua.LTString {
				SetString(copied.lua(), string(key.(lua.LString)), converter.Convert(value))
			} else {
				copied.setHashed(key, converter.Convert(value))
			}
		}
	}
	if len(source.array) > 0 {
		items := make([]lua.LValue, len(source.array))
		for i, item := range source.array {
			items[i] = converter.Convert(item)
		}
		copied.setItems(items)
	}
	return copied.lua()
}

// copyRecord clones the map whole, which is several times quicker than filling a new one.
func (t *table) copyRecord(converter Converter) *table {
	keys := t.keys
	if !t.isUnindexed() {
		keys = append(append(make([]lua.LValue, 0, len(keys)+1), unindexed), keys...)
	}
	fields := maps.Clone(t.strdict)
	for at, value := t.nextKey(0); value != nil; at, value = t.nextKey(at + 1) {
		converter.Convert(t.keys[at])
		if converted := converter.Convert(value); value.Type() == lua.LTTable || converted != value {
			fields[string(t.keys[at].(lua.LString))] = converted
		}
	}
	return newUnindexed(fields, keys)
}
