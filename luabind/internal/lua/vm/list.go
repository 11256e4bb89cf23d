package vm

import (
	"slices"
	"sort"

	lua "github.com/yuin/gopher-lua"
)

// A long list with no metatable is promoted: its items beyond arrayLimit move
// into the array, where the VM finds them through listMetatable. Unpromoted, it
// would take eight times the memory. No key is ever in both the array and the hash.

// A hidden metatable has one of these tags as its own metatable. Lua code never sees it.
var listTag, viewTag lua.LValue = &Light{}, &Light{}

func isHidden(mt *lua.LTable) bool {
	return mt.Metatable == listTag || mt.Metatable == viewTag && mt != liveMetatable
}

var listMetatable = &lua.LTable{Metatable: listTag}

func init() {
	SetString(listMetatable, "__index", Operator("index", func(L *lua.LState) int {
		args := Args(L)
		args[1] = tableOf(args[0].(*lua.LTable)).get(args[1])
		return 1
	}))
	SetString(listMetatable, "__newindex", Operator("newindex", func(L *lua.LState) int {
		args := Args(L)
		if problem := keyProblem(args[1]); problem != "" {
			Raise(L, "%s", problem)
		}
		Set(args[0].(*lua.LTable), args[1], args[2])
		return 0
	}))
	SetString(listMetatable, "__len", OpLen)
}

func keyProblem(key lua.LValue) string {
	if number, ok := key.(lua.LNumber); ok && number != number {
		return "table index is NaN"
	} else if key == lua.LNil {
		return "table index is nil"
	}
	return ""
}

func (t *table) promoted() bool {
	mt, _ := t.Metatable.(*lua.LTable)
	return mt == listMetatable
}

// canPromote reports whether the array may grow past arrayLimit. A table that
// lacks key 1 is a queue or a map, whose array would only fill with holes.
func (t *table) canPromote() bool {
	return len(t.array) >= arrayLimit-1 && !isNil(t.array[0]) && (isNil(t.Metatable) || t.promoted())
}

// absorb moves the keys that continue the array out of the hash.
func (t *table) absorb() {
	if len(t.dict) == 0 || !t.canPromote() || t.hashedInt(int64(len(t.array))+1) == lua.LNil {
		return
	}
	t.ensureIndexed()
	t.Metatable = listMetatable
	before := len(t.array)
	for {
		key := lua.LNumber(len(t.array) + 1)
		value, ok := t.dict[key]
		if !ok {
			break
		}
		t.array = append(t.array, value)
		delete(t.dict, key)
		t.forgetKey(key)
	}
	if moved := len(t.array) - before; moved > len(t.dict)+len(t.strdict) {
		t.rebuild(func(lua.LValue) bool { return false })
	}
}

// demote moves the items beyond arrayLimit back into the hash. They go first in
// the key order, holes and all, so that a traversal under way is not disturbed.
func (t *table) demote() {
	t.Metatable = lua.LNil
	if len(t.array) < arrayLimit {
		return
	}
	t.ensureIndexed()
	tail, start := t.array[arrayLimit-1:], 0
	if t.nextItem(0) >= arrayLimit-1 {
		start = t.nextItem(0) - (arrayLimit - 1) // holes before the first item need no place
	}
	keys := make([]lua.LValue, 0, len(tail)-start+len(t.keys))
	if t.dict == nil {
		t.dict = map[lua.LValue]lua.LValue{}
	}
	for i := start; i < len(tail); i++ {
		key := lua.LValue(lua.LNumber(arrayLimit + i))
		keys = append(keys, key)
		if tail[i] != lua.LNil {
			t.dict[key] = tail[i]
		}
	}
	t.array = slices.Clone(t.array[:arrayLimit-1])
	t.reindex(append(keys, t.keys...))
}

// trim drops the holes at the end of the array, and the memory of a list that has shrunk.
func (t *table) trim() {
	length := len(t.array)
	for length > 0 && isNil(t.array[length-1]) {
		length--
	}
	if length == len(t.array) {
		return
	}
	t.array = t.array[:length]
	if cap(t.array) > 4*arrayLimit && length < cap(t.array)/4 {
		t.array = append(make([]lua.LValue, 0, 2*length+1), t.array...)
	}
	if length < arrayLimit/2 && t.promoted() {
		t.Metatable = lua.LNil
	}
}

// RawLen returns a border of t, without metamethods.
func RawLen(t *lua.LTable) int {
	data := contents(t)
	data.trim()
	if len(data.array) < arrayLimit-1 || len(data.dict) == 0 {
		return len(data.array)
	}
	data.absorb()
	low := len(data.array)
	present := func(i int) bool { return data.hashedInt(int64(i)) != lua.LNil }
	if !present(low + 1) {
		return low
	}
	// No run of keys is longer than the hash, and a pure list fills it.
	high := low + len(data.dict)
	if present(high) && !present(high+1) {
		return high
	}
	for present(high + 1) {
		low, high = high, 2*high
	}
	return low + sort.Search(high-low, func(i int) bool { return !present(low + i + 1) })
}

// NewList returns a table of items, and takes the slice over.
func NewList(items []lua.LValue) *lua.LTable {
	t := NewTable(0, 0)
	tableOf(t).setItems(items)
	return t
}

func (t *table) setItems(items []lua.LValue) {
	if len(items) > 0 {
		t.array = items
	}
	if len(items) >= arrayLimit {
		t.Metatable = listMetatable
	}
}

// Items returns t[1] to t[#t] in place, if t has no metatable and keeps them in
// one slice. The slice is good until t changes; write to it only if t is not a view.
func Items(t *lua.LTable) ([]lua.LValue, bool) {
	if TableMetatable(t) != nil {
		return nil, false
	}
	length := RawLen(t)
	items := contents(t).array
	return items, len(items) == length
}
