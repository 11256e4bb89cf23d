package vm

import lua "github.com/yuin/gopher-lua"

const readOnlyText = "attempt to change a shared table"

var refuseWrite = Operator("newindex", func(L *lua.LState) int { return Raise(L, readOnlyText) })

// NewView returns a read-only table that shows data, and that any number of
// services may read at once. It is an empty table whose hidden metatable leads to
// data. Nothing may change data afterwards, and its tables must be views too.
func NewView(data *lua.LTable) *lua.LTable {
	view := NewBlankView(lua.LNil)
	FillView(view, data)
	return view
}

// A view's parts share one allocation, since shared data has a view for each of its tables.
type viewParts struct {
	proxy, metatable table
	slots            [2]lua.LValue // the data, and the note
}

// NewBlankView returns a view that others can refer to before FillView gives it
// its data. Nothing may read it until then. ViewNote returns note.
func NewBlankView(note lua.LValue) *lua.LTable {
	parts := &viewParts{slots: [2]lua.LValue{lua.LNil, note}}
	parts.metatable = table{Metatable: viewTag, array: parts.slots[:]}
	parts.proxy.Metatable = parts.metatable.lua()
	return parts.proxy.lua()
}

// Freeze leaves reading nothing to tidy in data, so that services can read it at once if none changes it.
func Freeze(data *lua.LTable) {
	RawLen(data)
	if t := tableOf(data); len(t.k2i) > 0 || len(t.keys) > searchableKeys {
		t.ensureIndexed()
	} else {
		t.k2i = nil
	}
}

// FillView completes a blank view.
func FillView(view, data *lua.LTable) {
	Freeze(data)
	mt := tableOf(view.Metatable.(*lua.LTable))
	mt.array[0] = data
	mt.strdict = map[string]lua.LValue{"__index": data, "__newindex": refuseWrite, "__len": OpLen}
}

// ViewNote returns the note that v was made with, or LNil if it has none or is not a view.
func ViewNote(v lua.LValue) lua.LValue {
	if t, ok := v.(*lua.LTable); ok && IsView(t) {
		return tableOf(t.Metatable.(*lua.LTable)).array[1]
	}
	return lua.LNil
}

// IsView reports whether t is a view of any kind.
func IsView(t *lua.LTable) bool {
	mt, ok := t.Metatable.(*lua.LTable)
	return ok && mt.Metatable == viewTag
}
