package vm

import lua "github.com/yuin/gopher-lua"

// Storage is where a table keeps its entries, for code that must read many
// tables quickly and in no order. Nothing may be changed through it.
type Storage struct {
	Items  []lua.LValue // holes are LNil
	Named  map[string]lua.LValue
	Hashed map[lua.LValue]lua.LValue
	// Keys is the order of traversal. It also has removed keys, repeats and markers.
	Keys []lua.LValue
}

// StorageOf returns the storage of t itself, even if it is a view. Unlike a traversal, it tidies nothing.
func StorageOf(t *lua.LTable) Storage {
	data := tableOf(t)
	return Storage{data.array, data.strdict, data.dict, data.keys}
}
