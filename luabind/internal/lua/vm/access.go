package vm

import lua "github.com/yuin/gopher-lua"

// The loop's ways to read and write tables. None raises or runs code: where that is
// needed, a read gives Go's nil and a write false, and rare.go takes the instruction over.

var indexEvent, newIndexEvent, lenEvent = Intern("__index"), Intern("__newindex"), Intern("__len")

// A fieldCache remembers fields of tables that are too large for a row: globals, libraries and classes.
// Code is shared, so each service has its own, once it has run for long enough to gain from one.
// A table that is in it has the flag cached, and its next write gives it a new version.
type fieldCache [128]struct {
	table   *table
	name    lua.LValue
	value   lua.LValue
	version uint8
}

// What the loop charges for a new table, and for a new key or item.
const tableBytes, recordBytes, keyBytes, itemBytes = 96, 416, 64, 16

// field returns t[name] for an interned name, without metamethods. Data changes
// too often to be cached, so only a function is, unless t is known to be stable.
func (rt *Runtime) field(t *table, name lua.LValue, stable bool) lua.LValue {
	text, _ := name.(lua.LString)
	if t.flags&inRow != 0 {
		if value := t.findSlot(string(text)); value != nil {
			return *value
		}
		return lua.LNil
	}
	if rt.fields == nil || t.strdict == nil {
		return orNil(t.strdict[string(text)])
	}
	entry := &rt.fields[uint64(addressOf(t, name))*0x9e3779b97f4a7c15>>57]
	if entry.table == t && identical(entry.name, name) && entry.version == t.version && t.flags&(cached|frozen) != 0 {
		return entry.value
	}
	value := orNil(t.strdict[string(text)])
	if _, isFunction := value.(*lua.LFunction); stable || isFunction {
		if t.flags&(cached|frozen) == 0 {
			if t.flags |= cached; t.version == 0 {
				rt.fields.forget(t) // the version has come round
			}
		}
		entry.table, entry.name, entry.value, entry.version = t, name, value, t.version
	}
	return value
}

func (c *fieldCache) forget(t *table) {
	for i := range c {
		if c[i].table == t {
			c[i].table = nil
		}
	}
}

// getField follows __index as long as that leads to tables.
func (rt *Runtime) getField(t *table, name lua.LValue, stable bool) lua.LValue {
	for range maxMetaChain {
		if value := rt.field(t, name, stable); !isNil(value) {
			return value
		}
		if t.flags&indirect != 0 {
			return nil
		}
		mt, ok := t.Metatable.(*lua.LTable)
		if !ok {
			return lua.LNil
		}
		next, ok := rt.field(tableOf(mt), indexEvent, true).(*lua.LTable)
		if !ok {
			return nil
		}
		t, stable = tableOf(next), true
	}
	return nil
}

// getMethod is getField for a value of any type.
func (rt *Runtime) getMethod(object, name lua.LValue) lua.LValue {
	if t, ok := object.(*lua.LTable); ok {
		return rt.getField(tableOf(t), name, false)
	}
	if mt := rt.metatable(object); mt != nil {
		if methods, ok := rt.field(tableOf(mt), indexEvent, true).(*lua.LTable); ok {
			return rt.getField(tableOf(methods), name, true)
		}
	}
	return nil
}

// lacks reports whether t surely has no metamethod for an event.
func (rt *Runtime) lacks(t *table, event lua.LValue) bool {
	mt, ok := t.Metatable.(*lua.LTable)
	return !ok || tableOf(mt).flags&indirect == 0 && isNil(rt.field(tableOf(mt), event, true))
}

func (rt *Runtime) getIndex(t *table, key lua.LValue) lua.LValue {
	if value := t.get(key); !isNil(value) || t.flags&indirect == 0 && rt.lacks(t, indexEvent) {
		return value
	}
	return nil
}

func (rt *Runtime) setField(t *table, name, value lua.LValue) bool {
	if t.flags&(guarded|inRow) == inRow && !isNil(value) {
		text, _ := name.(lua.LString)
		if place := t.findSlot(string(text)); place != nil && !isNil(*place) {
			*place = value
			return true
		}
	}
	return rt.setIndex(t, name, value)
}

func (rt *Runtime) setIndex(t *table, key, value lua.LValue) bool {
	if t.flags&(indirect|frozen) != 0 || !rt.lacks(t, newIndexEvent) && isNil(t.get(key)) || keyProblem(key) != "" {
		return false
	}
	keys, items := len(t.keys), len(t.array)
	writable(t.lua()).set(key, value)
	rt.Charged += int64(max((len(t.keys)-keys)*keyBytes+(len(t.array)-items)*itemBytes, 0))
	return true
}

// length returns #v, or -1.
func (rt *Runtime) length(v lua.LValue) int {
	switch v := v.(type) {
	case lua.LString:
		return len(v)
	case *lua.LTable:
		if t := tableOf(v); t.flags&indirect == 0 && rt.lacks(t, lenEvent) {
			return t.length()
		}
	}
	return -1
}
