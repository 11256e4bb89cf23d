package vm

import lua "github.com/yuin/gopher-lua"

// Storage is where a table keeps its entries, for code that must read many tables quickly
// and in no order. Holes and removed keys have the value LNil. Nothing may be changed through it.
type Storage struct {
	Items  []lua.LValue
	Named  map[string]lua.LValue
	Hashed map[lua.LValue]lua.LValue
	// Keys is the order of traversal, and Indexed how many keys its index has.
	Keys    []lua.LValue
	Indexed int
	// IsRecord says that Named takes no more room than it needs, and that Keys are shared.
	IsRecord bool
}

// StorageOf returns what t itself holds: nothing for a lazy table or an untouched library.
func StorageOf(t *lua.LTable) Storage {
	data := tableOf(t)
	if data.flags&borrowed != 0 {
		return Storage{Items: data.array}
	}
	return Storage{data.array, data.strdict, data.dict, data.keys, len(data.k2i), data.flags&shortRow != 0}
}

// Stored returns what t holds now for a key that StorageOf once gave at that place in Keys.
func Stored(t *lua.LTable, key lua.LValue, at int) lua.LValue {
	data := tableOf(t)
	if data.flags&inRow != 0 && data.dict == nil && at < len(data.keys) && identical(data.keys[at], key) {
		return data.slots()[at].value
	}
	return data.get(key)
}

// DropRemoved frees the removed keys for which dead is true. No traversal may stand on one of those.
func DropRemoved(t *lua.LTable, dead func(key lua.LValue) bool) {
	writable(t).dropKeys(func(key, value lua.LValue) bool { return isNil(value) && dead(key) })
}
