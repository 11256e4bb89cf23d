package vm

import (
	"math"

	lua "github.com/yuin/gopher-lua"
)

// The loop's ways to read and write tables. None raises or runs code: where that is
// needed, a read gives Go's nil and a write false, and rare.go takes the instruction over.

var (
	indexEvent, newIndexEvent, lenEvent = event("__index"), event("__newindex"), event("__len")
	gcEvent, modeEvent                  = event("__gc"), event("__mode")
)

func event(name string) *string { return nameOf(new(Intern(name))) }

// A fieldCache remembers what globals, libraries, classes and metatables hold, and what they lack.
// Code is shared, so each service has its own, once it has run for long enough to gain from one.
// A table that is in it has the flag cached, and its next write gives it a new version.
type fieldCache struct {
	own       [256]cacheEntry
	inherited [128]inheritedEntry
}

type cacheEntry struct {
	table   *table
	name    *string
	value   lua.LValue
	version uint8
}

// An inheritedEntry has what a metatable's __index table holds, and so depends on both.
type inheritedEntry struct {
	cacheEntry
	class        *table
	classVersion uint8
}

// noFields is the cache of a service that has none: it is never written to.
var noFields fieldCache

// What the loop charges for a new table, and for a new key or item.
const tableBytes, recordBytes, keyBytes, itemBytes = 96, 288, 64, 16

const scatter = 0x9e3779b97f4a7c15

func (c *fieldCache) entry(t *table, name *string) *cacheEntry {
	return &c.own[uint64(addressOf(t, name))*scatter>>56]
}

func (c *fieldCache) inheritedEntry(mt *table, name *string) *inheritedEntry {
	return &c.inherited[uint64(addressOf(mt, name))*scatter>>57]
}

func (e *cacheEntry) holds(t *table, name *string) bool {
	return e.table == t && e.name == name && e.version == t.version
}

// field returns t[name] without metamethods, for a table that seldom changes.
func (rt *Runtime) field(t *table, name *string) lua.LValue {
	if entry := rt.fields.entry(t, name); entry.holds(t, name) {
		return entry.value
	}
	return rt.remember(t, name, t.getString(*name))
}

func (rt *Runtime) remember(t *table, name *string, value lua.LValue) lua.LValue {
	if rt.fields == &noFields || t.flags&indirect != 0 {
		return value
	}
	if t.flags&(cached|frozen) == 0 {
		if t.flags |= cached; t.version == math.MaxUint8 { // its next write would bring old entries back
			rt.fields.forget(t)
		}
	}
	*rt.fields.entry(t, name) = cacheEntry{t, name, value, t.version}
	return value
}

func (c *fieldCache) forget(t *table) {
	for i := range c.own {
		if c.own[i].table == t {
			c.own[i].table = nil
		}
	}
	for i := range c.inherited {
		if entry := &c.inherited[i]; entry.table == t || entry.class == t {
			entry.table = nil
		}
	}
}

// getField reads a table that may be data, which changes too often to be cached. A function marks it as a module.
func (rt *Runtime) getField(t *table, name *string) lua.LValue {
	if t.flags&inRow != 0 {
		if place := t.findSlot(*name); place != nil && !isNil(*place) {
			return *place
		}
	} else if entry := rt.fields.entry(t, name); entry.holds(t, name) && !isNil(entry.value) {
		return entry.value
	} else if value := t.strdict[*name]; value != nil && !isNil(value) {
		if _, ok := value.(*lua.LFunction); ok {
			rt.remember(t, name, value)
		}
		return value
	}
	if t.flags&indirect != 0 {
		return nil
	}
	if mt, ok := t.Metatable.(*lua.LTable); ok {
		return rt.inherit(tableOf(mt), name)
	}
	return lua.LNil
}

// getGlobal is getField for _ENV.
func (rt *Runtime) getGlobal(t *table, name *string) lua.LValue {
	if value := rt.field(t, name); !isNil(value) {
		return value
	}
	return rt.getField(t, name)
}

// inherit follows a metatable's __index, as long as that leads to tables.
func (rt *Runtime) inherit(mt *table, name *string) lua.LValue {
	for range maxMetaChain {
		entry := rt.fields.inheritedEntry(mt, name)
		class, value := entry.class, entry.value
		if !entry.holds(mt, name) || entry.classVersion != class.version {
			if class, value = rt.lookInClass(mt, name); class == nil {
				return nil
			}
		}
		if !isNil(value) || !isTable(class.Metatable) {
			return value
		}
		mt = tableIn(&class.Metatable)
	}
	return nil
}

// lookInClass returns a metatable's __index and its field, or nil if that is no plain table.
func (rt *Runtime) lookInClass(mt *table, name *string) (*table, lua.LValue) {
	index := rt.field(mt, indexEvent)
	if !isTable(index) || tableIn(&index).flags&indirect != 0 {
		return nil, nil
	}
	class := tableIn(&index)
	value := rt.field(class, name)
	if rt.fields != &noFields {
		*rt.fields.inheritedEntry(mt, name) = inheritedEntry{cacheEntry{mt, name, value, mt.version}, class, class.version}
	}
	return class, value
}

// getMethod is getField for a value that is no table.
func (rt *Runtime) getMethod(object lua.LValue, name *string) lua.LValue {
	if isString(object) && rt.stringMetatable != nil {
		return rt.inherit(tableOf(rt.stringMetatable), name)
	} else if mt := rt.metatable(object); mt != nil {
		return rt.inherit(tableOf(mt), name)
	}
	return nil
}

// lacks reports whether t surely has no metamethod for an event.
func (rt *Runtime) lacks(t *table, event *string) bool {
	mt, ok := t.Metatable.(*lua.LTable)
	return !ok || rt.metatableLacks(tableOf(mt), event)
}

func (rt *Runtime) metatableLacks(mt *table, event *string) bool {
	return mt.flags&indirect == 0 && isNil(rt.field(mt, event))
}

func (rt *Runtime) getIndex(t *table, key lua.LValue) lua.LValue {
	var value lua.LValue
	if isInt(key) {
		value = t.getInt(intIn(&key))
	} else {
		value = t.get(key)
	}
	if !isNil(value) || t.flags&indirect == 0 && rt.lacks(t, indexEvent) {
		return value
	}
	return nil
}

func (rt *Runtime) setIndex(t *table, key, value lua.LValue) bool {
	if t.flags&(indirect|frozen) != 0 || !rt.lacks(t, newIndexEvent) && isNil(t.get(key)) || keyProblem(key) != "" {
		return false
	}
	keys, items := len(t.keys), len(t.array)
	writable(t.lua()).wrote(key, value)
	t.set(key, value)
	if isString(key) && nameOf(&key) == modeEvent {
		rt.HasWeakTables = true
	}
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
