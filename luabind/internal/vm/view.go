package vm

import lua "github.com/yuin/gopher-lua"

const readOnlyText = "attempt to change a shared table"

var refuseWrite = Operator("newindex", func(L *lua.LState) int { return Raise(L, readOnlyText) })

// NewView returns a read-only table that shows data, and that any number of
// services may read at once. It is an empty table whose hidden metatable leads to
// data. Nothing may change data afterwards, and its tables must be views too.
func NewView(data *lua.LTable) *lua.LTable {
	// Reading must find nothing left to tidy.
	RawLen(data)
	if t := tableOf(data); len(t.k2i) > 0 || len(t.keys) > searchableKeys {
		t.ensureIndexed()
	}
	mt := viewShape.New(data, refuseWrite, OpLen)
	mt.Metatable, tableOf(mt).array = viewTag, []lua.LValue{data}
	return &lua.LTable{Metatable: mt}
}

var viewShape = NewShape("__index", "__newindex", "__len")

// IsView reports whether NewView made t.
func IsView(t *lua.LTable) bool {
	mt, ok := t.Metatable.(*lua.LTable)
	return ok && mt.Metatable == viewTag
}
