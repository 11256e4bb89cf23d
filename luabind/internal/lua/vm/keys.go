package vm

import (
	"maps"

	lua "github.com/yuin/gopher-lua"
)

// Beside its maps, a table has its hash keys in order (keys) and their positions
// (k2i). The VM only ever adds to both. We add two things:
//
//   - An unindexed table has the marker unindexed as keys[0] and an empty k2i, which
//     halves the cost of a record. Its keys may be shared, so they are never
//     changed in place. If the VM then sets a field, it lists the key again; the
//     index is built, without repeats, before the next traversal.
//   - In an indexed table, a gap stands where a key has been forgotten.

// A gap tells a traversal to go on that many places further.
type gap int

func (gap) String() string       { return "gap" }
func (gap) Type() lua.LValueType { return lua.LTNil }

var unindexed lua.LValue = gap(-1)

// Up to this many keys, a search is quicker than building the index.
const searchableKeys = 16

// A Shape is a list of field names that many tables can share.
type Shape struct{ keys []lua.LValue }

// NewShape returns the shape with those names, which must all differ.
func NewShape(names ...string) Shape {
	keys := make([]lua.LValue, 1, len(names)+1)
	keys[0] = unindexed
	for _, name := range names {
		keys = append(keys, lua.LString(name))
	}
	return Shape{keys}
}

// Names returns the shape's field names, which the caller must not change.
func (s Shape) Names() []lua.LValue { return s.keys[1:] }

// New returns a table with one value for each name. It is the cheapest way to make a record.
func (s Shape) New(values ...lua.LValue) *lua.LTable {
	fields := make(map[string]lua.LValue, len(values))
	for i, value := range values {
		if value != lua.LNil {
			fields[string(s.keys[i+1].(lua.LString))] = value
		}
	}
	return newUnindexed(fields, s.keys).lua()
}

func newUnindexed(fields map[string]lua.LValue, keys []lua.LValue) *table {
	return &table{Metatable: lua.LNil, array: noItems, strdict: fields, keys: keys[:len(keys):len(keys)], k2i: map[lua.LValue]int{}}
}

func (t *table) isUnindexed() bool {
	if len(t.keys) == 0 {
		return false
	}
	first, _ := t.keys[0].(gap)
	return first < 0
}

// addKey lists a key that has just entered a map.
func (t *table) addKey(key lua.LValue) {
	if t.keys == nil {
		t.keys, t.k2i = append(make([]lua.LValue, 0, 4), unindexed), map[lua.LValue]int{}
	}
	// If no listed key is dead, the new one cannot be listed yet.
	if len(t.k2i) == 0 && t.isUnindexed() && len(t.keys) == len(t.dict)+len(t.strdict) {
		t.keys = append(t.keys, key)
	} else if _, listed := t.k2i[key]; !listed {
		t.k2i[key] = len(t.keys)
		t.keys = append(t.keys, key)
	}
}

func (t *table) forgetKey(key lua.LValue) {
	if at, ok := t.k2i[key]; ok {
		t.keys[at] = gap(1)
		delete(t.k2i, key)
	}
}

func (t *table) ensureIndexed() {
	if t.isUnindexed() {
		t.reindex(t.keys)
	}
}

// reindex makes keys the table's order, less gaps and repeats.
func (t *table) reindex(keys []lua.LValue) {
	t.keys, t.k2i = make([]lua.LValue, 0, len(keys)), make(map[lua.LValue]int, len(keys))
	for _, key := range keys {
		if _, isGap := key.(gap); !isGap {
			if _, listed := t.k2i[key]; !listed {
				t.k2i[key] = len(t.keys)
				t.keys = append(t.keys, key)
			}
		}
	}
}

// settle leaves each key listed once.
func (t *table) settle() {
	if len(t.k2i) > 0 {
		t.ensureIndexed()
	}
}

func (t *table) hashed(key lua.LValue) lua.LValue {
	if name, ok := key.(lua.LString); ok {
		return t.strdict[string(name)]
	}
	return t.dict[key]
}

// rebuild frees the room of removed keys, but keeps a place for those that keep asks for.
func (t *table) rebuild(keep func(dead lua.LValue) bool) {
	var keys []lua.LValue
	for _, key := range t.keys {
		if _, isGap := key.(gap); !isGap && (t.hashed(key) != nil || keep(key)) {
			keys = append(keys, key)
		}
	}
	t.reindex(keys)
	// Neither delete nor Clone shrinks a Go map.
	t.strdict = maps.Collect(maps.All(t.strdict))
	if t.dict != nil {
		t.dict = maps.Collect(maps.All(t.dict))
	}
}

// Footprint describes how much of a table's storage is in use.
type Footprint struct {
	Items, ItemRoom int // length and capacity of the array, holes included
	Named, Hashed   int // live string keys, and live keys of other types
	Keys, Indexed   int // places in the key order, and entries in its index
}

// FootprintOf returns the footprint of t itself, even if it is a view.
func FootprintOf(t *lua.LTable) Footprint {
	data := tableOf(t)
	return Footprint{len(data.array), cap(data.array), len(data.strdict), len(data.dict), len(data.keys), len(data.k2i)}
}

// Compact frees the room of t's removed keys, and of a long list that is mostly
// holes. A suspended traversal may stand on a removed key, so keep is asked about each.
func Compact(t *lua.LTable, keep func(dead lua.LValue) bool) {
	data := writable(t)
	data.trim()
	if data.promoted() {
		holes := 0
		for _, item := range data.array {
			if item == lua.LNil {
				holes++
			}
		}
		if holes > len(data.array)*7/8 {
			data.demote()
		}
	}
	data.rebuild(keep)
}
