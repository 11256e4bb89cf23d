package vm

import (
	"maps"

	lua "github.com/yuin/gopher-lua"
)

// A Shape is a list of field names that many tables can share.
type Shape struct{ pattern *table }

// NewShape returns the shape with those names, which must all differ.
func NewShape(names ...string) Shape {
	pattern := tableOf(NewTable(0, len(names)))
	for _, name := range names {
		pattern.list(Intern(name), lua.LFalse)
	}
	pattern.keys = pattern.keys[:len(names):len(names)]
	return Shape{pattern}
}

// Names returns the shape's field names, which the caller must not change.
func (s Shape) Names() []lua.LValue { return s.pattern.keys }

// New returns a table with one value for each name. It is the cheapest way to make a record.
func (s Shape) New(values ...lua.LValue) *lua.LTable { return s.pattern.withValues(values).lua() }

func (t *table) withValues(values []lua.LValue) *table {
	if t.flags&inRow != 0 {
		made, slots := t.cloneRow()
		for i, value := range values {
			if slots[i].value = value; isNil(value) {
				made.flags |= hasRemoved
			}
		}
		return made
	}
	made := &table{Metatable: lua.LNil, strdict: maps.Clone(t.strdict), keys: t.keys, room: t.room}
	for i, value := range values {
		if made.strdict[string(t.keys[i].(lua.LString))] = value; isNil(value) {
			made.flags |= hasRemoved
		}
	}
	return made
}

// Constant returns the shape as the constant of an OpRecord.
func (s Shape) Constant() lua.LValue { return s.pattern.lua() }

// ShapeOf undoes Constant.
func ShapeOf(constant *lua.LTable) Shape { return Shape{tableOf(constant)} }
