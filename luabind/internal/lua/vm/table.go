package vm

import (
	"math"

	lua "github.com/yuin/gopher-lua"
)

// The VM keeps integer keys below arrayLimit in an array, which it pads up to the
// largest key. A low limit keeps sparse ids cheap; list.go makes up for it on long lists.
const arrayLimit = 64

// noItems is empty but not nil, since the VM gives a nil array 32 slots.
var noItems = make([]lua.LValue, 0)

// NewTable returns an empty table with room for a list and for named fields.
func NewTable(items, fields int) *lua.LTable {
	// The map is there for the same reason as noItems; a small one costs 48 bytes until it is used.
	t := &table{Metatable: lua.LNil, array: noItems, strdict: make(map[string]lua.LValue, fields)}
	if items > 0 {
		t.array = make([]lua.LValue, 0, items)
	}
	return t.lua()
}

// contents looks through a view, and fills a lazy table.
func contents(t *lua.LTable) *table {
	if mt, ok := t.Metatable.(*lua.LTable); ok {
		if mt == lazyMetatable {
			lazyOf(t).fill()
		} else if tag, _ := mt.Metatable.(*Light); tag != nil && viewTag == tag {
			return tableOf(tableOf(mt).array[0].(*lua.LTable))
		}
	}
	return tableOf(t)
}

func writable(t *lua.LTable) *table {
	if contents(t) != tableOf(t) {
		Throw(lua.LString(readOnlyText))
	}
	return tableOf(t)
}

// Get returns t[key] without metamethods.
func Get(t *lua.LTable, key lua.LValue) lua.LValue { return contents(t).get(key) }

func (t *table) get(key lua.LValue) lua.LValue {
	switch key := key.(type) {
	case lua.LString:
		return orNil(t.strdict[string(key)])
	case lua.LNumber:
		if i := int(key); lua.LNumber(i) == key && uint(i-1) < uint(len(t.array)) {
			return t.array[i-1]
		}
	}
	if len(t.dict) == 0 {
		return lua.LNil
	}
	return orNil(t.dict[key])
}

// isNil is v == lua.LNil, without the call that Go makes to compare two interfaces.
func isNil(v lua.LValue) bool {
	_, ok := v.(*lua.LNilType)
	return ok
}

func orNil(v lua.LValue) lua.LValue {
	if v == nil {
		return lua.LNil
	}
	return v
}

// GetString returns t[key] without metamethods.
func GetString(t *lua.LTable, key string) lua.LValue { return orNil(contents(t).strdict[key]) }

// GetInt returns t[i] without metamethods.
func GetInt(t *lua.LTable, i int64) lua.LValue {
	data := contents(t)
	if uint64(i-1) < uint64(len(data.array)) {
		return data.array[i-1]
	}
	return data.hashedInt(i)
}

func (t *table) hashedInt(i int64) lua.LValue {
	switch {
	case len(t.dict) == 0:
		return lua.LNil
	case -WideLimit < i && i < WideLimit:
		return orNil(t.dict[lua.LNumber(i)])
	}
	return orNil(t.dict[Int(i)])
}

// Set does t[key] = value without metamethods. It raises for a nil or NaN key, and on a view.
func Set(t *lua.LTable, key, value lua.LValue) {
	switch k := key.(type) {
	case *lua.LNilType:
		Throw(lua.LString("table index is nil"))
	case lua.LNumber:
		if math.IsNaN(float64(k)) {
			Throw(lua.LString("table index is NaN"))
		}
		if i, ok := AsInteger(key); ok {
			SetInt(t, i, value)
			return
		}
	case lua.LString:
		SetString(t, string(k), value)
		return
	}
	writable(t).setHashed(key, value)
}

// SetString does t[key] = value without metamethods.
func SetString(t *lua.LTable, key string, value lua.LValue) {
	data := writable(t)
	if isNil(value) {
		delete(data.strdict, key)
		return
	}
	if data.strdict == nil {
		data.strdict = map[string]lua.LValue{}
	}
	before := len(data.strdict)
	if data.strdict[key] = value; len(data.strdict) > before {
		data.addKey(lua.LString(key))
	}
}

func (t *table) setHashed(key, value lua.LValue) {
	if isNil(value) {
		delete(t.dict, key)
		return
	}
	if t.dict == nil {
		t.dict = map[lua.LValue]lua.LValue{}
	}
	before := len(t.dict)
	if t.dict[key] = value; len(t.dict) > before {
		t.addKey(key)
	}
}

// SetInt does t[i] = value without metamethods.
func SetInt(t *lua.LTable, i int64, value lua.LValue) {
	data := writable(t)
	length := int64(len(data.array))
	switch {
	case uint64(i-1) < uint64(length):
		data.array[i-1] = value
		if i == length && isNil(value) {
			data.trim()
		}
	case 0 < i && i < arrayLimit:
		if !isNil(value) {
			for range i - length - 1 {
				data.array = append(data.array, lua.LNil)
			}
			data.push(value)
		}
	case i == length+1 && !isNil(value) && data.canPromote() && isNil(data.hashedInt(i)):
		data.array, data.Metatable = append(data.array, value), listMetatable
		data.absorb()
	default:
		data.setHashed(Integer(i), value)
	}
}

// Append sets the key after t's border.
func Append(t *lua.LTable, value lua.LValue) {
	data := tableOf(t)
	length := len(data.array)
	isShortList := isNil(data.Metatable) && length < arrayLimit-1 && (length == 0 || !isNil(data.array[length-1]))
	if isShortList && !isNil(value) {
		data.push(value)
	} else {
		SetInt(t, int64(RawLen(t))+1, value)
	}
}

// firstGrowth is the room that a list gets when it outgrows its constructor. Doubling from one
// item would allocate three times on the way.
const firstGrowth = 8

func (t *table) push(value lua.LValue) {
	if length := len(t.array); length == cap(t.array) && length > 0 && length < firstGrowth {
		t.array = append(make([]lua.LValue, 0, firstGrowth), t.array...)
	}
	t.array = append(t.array, value)
}
