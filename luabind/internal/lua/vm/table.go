package vm

import (
	"maps"

	lua "github.com/yuin/gopher-lua"
)

// A table keeps the keys from 1 to len(array) in array, with LNil for a hole. Other strings are in strdict
// and the rest in dict, and keys lists both in the order that they were first set. A removed key stays in
// its map with the value LNil, so a traversal can go on from it, until the table next grows (grow.go).
// Tables may share keys, so it is only ever appended to. k2i is made when a traversal needs it.

type tableFlags uint16

const (
	inRow      tableFlags = 1 << iota // see slots.go
	shortRow                          // likewise
	hasIndexes                        // dict may have a positive integer
	hasZero                           // dict may have 0, which a traversal gives first
	hasRemoved                        // some key in the maps may have no value
	lostKeys                          // removed keys were dropped while a traversal could stand on one
	drained                           // border counts the holes at the front of array instead
	cached                            // a fieldCache may hold a field
	borrowed                          // strdict is a library's, and is copied at the first write
	frozen                            // services share the table, and nothing changes it
	lazy                              // it is filled at its first use
	idIndexed                         // see indexIDs
	live                              // its contents are a Source's

	// marked is the number of the sliced sweep that has reached the table.
	markShift            = iota
	marked    tableFlags = 7 << markShift

	// indirect tables are empty themselves, and guarded ones take no write without a closer look.
	indirect = lazy | live
	guarded  = indirect | frozen | borrowed | cached | drained | marked
)

// Small lists share an allocation with their table.
type (
	tableOfTwo struct {
		table
		items [2]lua.LValue
	}
	tableOfFour struct {
		table
		items [4]lua.LValue
	}
)

// newTable returns a table whose array is empty, with a capacity of at least items.
func newTable(items int) (t *table) {
	switch {
	case items == 0:
		t = &table{}
	case items <= 2:
		both := &tableOfTwo{}
		t, both.array = &both.table, both.items[:0]
	case items <= 4:
		both := &tableOfFour{}
		t, both.array = &both.table, both.items[:0]
	default:
		t = &table{array: make([]lua.LValue, 0, items)}
	}
	t.Metatable = lua.LNil
	return t
}

// NewTable returns an empty table with room for a list and for named fields.
func NewTable(items, fields int) *lua.LTable {
	t := newTable(items)
	t.array, t.room = t.array[:items], roomFor(fields)
	fillNil(t.array)
	if fields > rowSlots {
		t.strdict, t.keys = make(map[string]lua.LValue, fields), make([]lua.LValue, 0, fields)
	}
	return t.lua()
}

// NewList returns a table of items, and takes the slice over.
func NewList(items []lua.LValue) *lua.LTable {
	return (&table{Metatable: lua.LNil, array: items}).lua()
}

func fillNil(values []lua.LValue) {
	for i := range values {
		values[i] = lua.LNil
	}
}

func orNil(v lua.LValue) lua.LValue {
	if v == nil {
		return lua.LNil
	}
	return v
}

// Get returns t[key] without metamethods.
func Get(t *lua.LTable, key lua.LValue) lua.LValue { return contents(t).get(key) }

// GetString returns t[key] without metamethods.
func GetString(t *lua.LTable, key string) lua.LValue { return contents(t).getString(key) }

// GetInt returns t[i] without metamethods.
func GetInt(t *lua.LTable, i int64) lua.LValue { return contents(t).getInt(i) }

func (t *table) get(key lua.LValue) lua.LValue {
	switch key := key.(type) {
	case lua.LString:
		return t.getString(string(key))
	case Int:
		return t.getInt(int64(key))
	case lua.LNumber:
		if i, whole := floatToInteger(float64(key)); whole {
			return t.getInt(i)
		}
	}
	if t.dict == nil {
		return lua.LNil
	}
	return orNil(t.dict[key])
}

func (t *table) getString(name string) lua.LValue {
	if t.flags&inRow == 0 {
		return orNil(t.strdict[name])
	}
	if value := t.findSlot(name); value != nil {
		return *value
	}
	return lua.LNil
}

func (t *table) getInt(i int64) lua.LValue {
	if uint64(i-1) < uint64(len(t.array)) {
		return t.array[i-1]
	}
	return t.hashedInt(i)
}

func (t *table) hashedInt(i int64) lua.LValue {
	if t.flags&idIndexed != 0 {
		if pair := t.idPair(i); isInt(pair[0]) && intIn(&pair[0]) == i {
			return pair[1]
		}
	} else if t.dict == nil {
		return lua.LNil
	}
	return orNil(t.dict[Int(i)])
}

// hashed returns Go's nil for a key that is not listed, and LNil for one that was removed.
func (t *table) hashed(key lua.LValue) lua.LValue {
	name, named := key.(lua.LString)
	switch {
	case !named:
		return t.dict[key]
	case t.flags&inRow == 0:
		return t.strdict[string(name)]
	}
	if value := t.findSlot(string(name)); value != nil {
		return *value
	}
	return nil
}

// writable returns t ready for a write, or raises if it is a view.
func writable(t *lua.LTable) *table {
	data := tableOf(t)
	if data.flags&(guarded&^(drained|marked)) != 0 {
		data.unguard()
	}
	return data
}

func (t *table) unguard() {
	if t.flags&(frozen|live) != 0 {
		Throw(lua.LString(readOnlyText))
	}
	if t.flags&lazy != 0 {
		t.fill()
	}
	if t.flags&borrowed != 0 {
		t.strdict = maps.Clone(t.strdict)
	}
	if t.flags&cached != 0 {
		t.version++
	}
	t.flags &^= borrowed | cached
}

// AsKey returns the form that v has as a key: a whole float is an integer.
func AsKey(v lua.LValue) lua.LValue {
	if f, ok := v.(lua.LNumber); ok {
		if i, whole := floatToInteger(float64(f)); whole {
			return Integer(i)
		}
	}
	return v
}

// keyProblem returns why a value cannot be a key, or "".
func keyProblem(key lua.LValue) string {
	if number, ok := key.(lua.LNumber); ok && number != number {
		return "table index is NaN"
	} else if isNil(key) {
		return "table index is nil"
	}
	return ""
}

// Set does t[key] = value without metamethods. It raises for a nil or NaN key, and on a view.
func Set(t *lua.LTable, key, value lua.LValue) {
	if problem := keyProblem(key); problem != "" {
		Throw(lua.LString(problem))
	}
	writable(t).wrote(key, value)
	tableOf(t).set(key, value)
}

// Erase is Set to nil for the sweep, which must not be shown the key.
func Erase(t *lua.LTable, key lua.LValue) { writable(t).set(key, lua.LNil) }

// SetString does t[key] = value without metamethods.
func SetString(t *lua.LTable, key string, value lua.LValue) {
	writable(t).wrote(nil, value)
	tableOf(t).setString(key, nil, value)
}

// SetInt does t[i] = value without metamethods.
func SetInt(t *lua.LTable, i int64, value lua.LValue) {
	writable(t).wrote(nil, value)
	tableOf(t).setInt(i, nil, value)
}

// Append sets the key after t's border.
func Append(t *lua.LTable, value lua.LValue) {
	data := tableOf(t)
	// The last border is nearly always where the next item goes.
	if at := int(data.border); data.flags&guarded == 0 && at > 0 && at+1 < len(data.array) && !isNil(value) {
		if around := data.array[at-1 : at+2]; !isNil(around[0]) && isNil(around[1]) && isNil(around[2]) {
			around[1] = value
			data.border++
			return
		}
	}
	writable(t).wrote(nil, value)
	at := data.length() + 1
	if data.setInt(int64(at), nil, value); at <= len(data.array) && !isNil(value) {
		data.border = uint32(at)
	}
}

func (t *table) set(key, value lua.LValue) {
	switch k := key.(type) {
	case lua.LString:
		t.setString(string(k), key, value)
		return
	case Int:
		t.setInt(int64(k), key, value)
		return
	case lua.LNumber:
		if i, whole := floatToInteger(float64(k)); whole {
			t.setInt(i, nil, value)
			return
		}
	}
	if t.dict[key] != nil {
		t.replace(key, value)
	} else if !isNil(value) {
		t.insert(key, value)
	}
}

// setString takes the name as a value too, if the caller has that.
func (t *table) setString(name string, key, value lua.LValue) {
	var listed bool
	if t.flags&inRow == 0 && len(t.strdict) > rowSlots && key != nil && !isNil(value) {
		// Storing first spares a large map a second search.
		before := len(t.strdict)
		if t.strdict[name] = value; len(t.strdict) > before && t.isFull() {
			delete(t.strdict, name)
			t.insert(key, value)
		} else if len(t.strdict) > before {
			t.order(key)
		}
		return
	} else if t.flags&inRow == 0 {
		if _, listed = t.strdict[name]; listed {
			t.strdict[name] = value
		}
	} else if place := t.findSlot(name); place != nil {
		*place, listed = value, true
	}
	switch removes := isNil(value); {
	case listed && removes:
		t.flags |= hasRemoved
	case listed || removes:
	case key == nil:
		t.insert(lua.LString(name), value)
	default:
		t.insert(key, value)
	}
}

// setInt takes i as a value too, if the caller has that.
func (t *table) setInt(i int64, key, value lua.LValue) {
	if uint64(i-1) < uint64(len(t.array)) {
		if t.array[i-1] = value; t.flags&drained != 0 && !isNil(value) {
			t.border = min(t.border, uint32(i-1))
		}
		return
	}
	if key == nil {
		key = Integer(i)
	}
	if t.flags&hasIndexes != 0 && i > int64(len(t.array))+1 && !isNil(value) && !t.isFull() {
		before := len(t.dict)
		if t.dict[key] = value; len(t.dict) > before {
			t.order(key)
		}
	} else if t.dict != nil && t.dict[key] != nil {
		t.replace(key, value)
	} else if !isNil(value) {
		t.insertInt(i, key, value)
	}
}

func (t *table) replace(key, value lua.LValue) {
	if t.dict[key] = value; isNil(value) {
		t.flags |= hasRemoved
	}
}
