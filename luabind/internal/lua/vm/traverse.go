package vm

import (
	"maps"
	"slices"

	lua "github.com/yuin/gopher-lua"
)

// The order of a traversal is key 0, the array, then the other keys as they were first set.

const (
	// longRun of holes or removed keys at the front is skipped for good, or draining
	// a table with next(t) would take quadratic time.
	longRun = 32
	// searchableKeys are quicker to search than to index.
	searchableKeys = 16
)

// Next returns the entry after key, as Lua's next does, or LNil at the end.
func Next(L *lua.LState, t *lua.LTable, key lua.LValue) (lua.LValue, lua.LValue) {
	rt := RuntimeOf(L)
	key, value, at := rt.next(tableOf(Shown(L, t)), key, rt.cursor)
	if key == nil {
		Throw(lua.LString("invalid key to 'next'"))
	}
	rt.cursor = at
	return key, value
}

// next takes a guess of where key stands in t.keys, and gives one for the key that it returns.
// That key is Go's nil if t never had the one that was given.
func (rt *Runtime) next(t *table, key lua.LValue, at int) (_, _ lua.LValue, _ int) {
	key, item := AsKey(key), len(t.array)
	if i, ok := key.(Int); ok && uint64(i) <= uint64(item) && (i > 0 || t.flags&hasZero != 0) {
		item, at = int(i), 0
	} else if isNil(key) {
		if t.gather(); t.flags&hasZero != 0 && !isNil(t.hashedInt(0)) {
			return Integer(0), t.hashedInt(0), 0
		}
		item, at = t.firstItem(), 0
	} else if at < len(t.keys) && identical(t.keys[at], key) {
		at++
	} else if at = t.position(key) + 1; at == 0 && t.flags&lostKeys == 0 {
		return nil, nil, 0
	}
	for ; item < len(t.array); item++ {
		if value := t.array[item]; !isNil(value) {
			return rt.integer(int64(item + 1)), value, 0
		}
	}
	for first := at; at < len(t.keys); at++ {
		if value := t.listedValue(at); !isNil(value) {
			if first == 0 && at >= longRun && t.flags&frozen == 0 {
				t.dropFront(at)
				at = 0
			}
			return t.keys[at], value, at
		}
	}
	if isNil(key) && len(t.keys) >= longRun && t.flags&frozen == 0 {
		t.dropFront(len(t.keys))
	}
	return lua.LNil, lua.LNil, 0
}

// listedValue returns LNil for a key that a traversal passes over: a removed one, or 0.
func (t *table) listedValue(at int) lua.LValue {
	if t.flags&inRow != 0 && t.dict == nil {
		return t.slots()[at].value
	}
	if i, ok := t.keys[at].(Int); ok && i == 0 {
		return lua.LNil
	}
	return t.hashed(t.keys[at])
}

func (t *table) firstItem() (first int) {
	if t.flags&drained != 0 {
		first = int(t.border)
	}
	for first < len(t.array) && isNil(t.array[first]) {
		first++
	}
	if first >= longRun && t.flags&frozen == 0 {
		t.flags, t.border = t.flags|drained, uint32(first)
	}
	return first
}

// dropFront forgets so many keys, which a traversal has passed over. One that stands
// on any of them goes on from the first key, which is right since none lay before it.
func (t *table) dropFront(count int) {
	writable(t.lua())
	front, zero := t.keys[:count], t.hashedInt(0)
	t.flags |= lostKeys
	if t.flags&inRow != 0 && slices.ContainsFunc(front, isString) {
		t.dropKeys(func(key, _ lua.LValue) bool { count--; return count >= 0 })
	} else {
		for _, key := range front {
			if name, ok := key.(lua.LString); ok {
				delete(t.strdict, string(name))
			} else {
				delete(t.dict, key)
			}
			delete(t.k2i, key)
		}
		t.keys = t.keys[count:]
	}
	if !isNil(zero) && isNil(t.hashedInt(0)) {
		t.list(Integer(0), zero)
	}
}

// position returns where key stands in t.keys, or -1.
func (t *table) position(key lua.LValue) int {
	if len(t.keys) <= searchableKeys {
		return slices.Index(t.keys, key)
	}
	if t.hashed(key) == nil {
		return -1
	}
	t.index()
	return cap(t.keys) - t.k2i[key]
}

// index counts from the end of the capacity, which dropFront leaves where it is.
func (t *table) index() {
	if t.k2i == nil && len(t.keys) > searchableKeys {
		t.k2i = make(map[lua.LValue]int, len(t.keys))
		for at, key := range t.keys {
			t.k2i[key] = cap(t.keys) - at
		}
	}
}

// ForEach visits t's entries in the order of Next. Meanwhile existing keys
// may be set or cleared, so visit may call Poll. Keys added are not seen.
func ForEach(t *lua.LTable, visit func(key, value lua.LValue)) {
	data := contents(t)
	data.gather()
	keys := data.keys
	data.visitZero(visit)
	for i := range int64(len(data.array)) {
		if item := data.getInt(i + 1); !isNil(item) {
			visit(Integer(i+1), item)
		}
	}
	data.visitKeys(keys, visit)
}

// Array returns the front of t in place, up to the last item that its array holds. ForEachHashed gives the rest.
func Array(t *lua.LTable) []lua.LValue {
	contents(t).gather()
	items := Span(t)
	for len(items) > 0 && isNil(items[len(items)-1]) {
		items = items[:len(items)-1]
	}
	return items
}

// Span returns all of t's array in place, which may end in holes. Unless t is a view, it may be written to.
func Span(t *lua.LTable) []lua.LValue {
	data := contents(t)
	if data.flags&drained != 0 {
		data.flags, data.border = data.flags&^drained, 0
	}
	return data.array
}

// ForEachHashed is ForEach for the entries outside Array.
func ForEachHashed(t *lua.LTable, visit func(key, value lua.LValue)) {
	data := contents(t)
	data.gather()
	data.visitZero(visit)
	data.visitKeys(data.keys, visit)
}

func (t *table) visitZero(visit func(key, value lua.LValue)) {
	if t.flags&hasZero != 0 && !isNil(t.hashedInt(0)) {
		visit(Integer(0), t.hashedInt(0))
	}
}

func (t *table) visitKeys(keys []lua.LValue, visit func(key, value lua.LValue)) {
	for _, key := range keys {
		if i, ok := key.(Int); !ok || i != 0 {
			if value := t.hashed(key); value != nil && !isNil(value) {
				visit(key, value)
			}
		}
	}
}

// A Converter gives the value to store in a copy. It is asked about every key and value,
// and must leave a string or an integer as it is.
type Converter interface {
	Convert(v lua.LValue) lua.LValue
}

// Copy returns t's entries, converted, in a new table with no metatable. No Lua code may run meanwhile.
func Copy(t *lua.LTable, converter Converter) *lua.LTable {
	source, items := contents(t), Array(t)
	var copied *table
	// With no dict no key is an object, so the order can go to another service.
	if len(source.keys) > 0 && source.dict == nil && source.flags&hasRemoved == 0 {
		copied = source.copyFields(converter)
		copied.array = slices.Grow(copied.array, len(items))
	} else {
		copied = newTable(len(items))
		ForEachHashed(t, func(key, value lua.LValue) { copied.list(converter.Convert(key), converter.Convert(value)) })
		copied.room = roomFor(len(copied.keys))
	}
	for _, item := range items {
		copied.array = append(copied.array, converter.Convert(item))
	}
	if len(items) > 0 {
		copied.border = uint32(min(source.length(), len(items)))
	}
	return copied.lua()
}

// copyFields clones the map whole, which is several times quicker than filling a new one.
func (t *table) copyFields(converter Converter) *table {
	if t.flags&inRow != 0 {
		copied, slots := t.cloneRow()
		for i, field := range t.slots() {
			converter.Convert(t.keys[i])
			slots[i].value = converter.Convert(field.value)
		}
		return copied
	}
	copied := &table{Metatable: lua.LNil, strdict: maps.Clone(t.strdict), keys: slices.Clip(t.keys), room: t.room}
	for _, key := range t.keys {
		converter.Convert(key)
		value := t.hashed(key)
		if converted := converter.Convert(value); !identical(converted, value) {
			copied.strdict[string(key.(lua.LString))] = converted
		}
	}
	return copied
}
