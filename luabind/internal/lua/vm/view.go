package vm

import (
	"math/bits"

	lua "github.com/yuin/gopher-lua"
)

// A view is a table that all services of a node may read at once, and none may change. A fixed
// view is an ordinary table that is frozen. A live view shows whichever frozen table its Source gives.

const readOnlyText = "attempt to change a shared table"

// A specialTable is lazy or live.
type specialTable struct {
	table
	// detail is the function that fills it, or its Source.
	detail any
}

// contents returns the table to read in place of t.
func contents(t *lua.LTable) *table {
	if data := tableOf(t); data.flags&indirect == 0 {
		return data
	}
	return resolve(nil, t)
}

func resolve(L *lua.LState, t *lua.LTable) *table {
	if source := SourceOf(t); source != nil {
		return tableOf(source.Data(L))
	}
	tableOf(t).fill()
	return tableOf(t)
}

// Shown returns the table to read in place of t without metamethods: a live view's data as L's service
// sees it, or else t. Lua code must not be given that data. Reading a live view itself gives the latest.
func Shown(L *lua.LState, t *lua.LTable) *lua.LTable {
	if tableOf(t).flags&indirect == 0 {
		return t
	}
	return resolve(L, t).lua()
}

// NewLazy returns a table that costs little until it is used. Nothing else may refer to what build returns.
func NewLazy(build func() *lua.LTable) *lua.LTable {
	return (&specialTable{table{Metatable: lua.LNil, flags: lazy}, build}).lua()
}

func (t *table) fill() {
	build := t.special().detail.(func() *lua.LTable)
	mark := t.flags & marked
	*t, t.special().detail = *tableOf(build()), nil
	if t.flags |= mark; mark != 0 {
		ForEach(t.lua(), t.wrote)
	}
}

// Freeze makes data, whose tables must be views too, a view, and leaves reading nothing to tidy in it.
func Freeze(data *lua.LTable) {
	t := writable(data)
	t.gather()
	t.length()
	t.index()
	t.indexIDs()
	t.flags |= frozen
}

// indexIDs speeds up the usual shape of shared data, a map of ids. Go hashes an LValue slowly, and a frozen
// table can afford a copy: pairs of key and value beyond the array's length. An id that finds its pair taken is only in dict.
func (t *table) indexIDs() {
	if t.flags&hasIndexes == 0 || len(t.dict) <= rowSlots {
		return
	}
	pairs := 1 << bits.Len(uint(len(t.dict)))
	t.array, t.flags = append(make([]lua.LValue, 0, len(t.array)+2*pairs), t.array...), t.flags|idIndexed
	for _, key := range t.keys {
		if id, ok := key.(Int); ok {
			pair := t.idPair(int64(id))
			pair[0], pair[1] = key, t.dict[key]
		}
	}
}

func (t *table) idPair(id int64) *[2]lua.LValue {
	pairs := t.array[len(t.array):cap(t.array)]
	count := uint64(len(pairs) / 2)
	return (*[2]lua.LValue)(pairs[2*(uint64(id+id>>bits.TrailingZeros64(count))&(count-1)):])
}

// SetViewNote gives a table that is to be frozen a note. It stands where a view has no metatable.
func SetViewNote(view *lua.LTable, note *Light) { view.Metatable = note }

// ViewNote returns the note of v, or LNil if it has none.
func ViewNote(v lua.LValue) lua.LValue {
	if t, ok := v.(*lua.LTable); ok {
		if note, ok := t.Metatable.(*Light); ok {
			return note
		}
	}
	return lua.LNil
}

// IsView reports whether t is a view of any kind.
func IsView(t *lua.LTable) bool { return tableOf(t).flags&(frozen|live) != 0 }

// A Source gives a live view its contents. All services use it at once.
type Source interface {
	// Data returns the frozen table that L's service sees now, or for a nil L the latest. It may raise.
	Data(L *lua.LState) *lua.LTable
	// RefuseWrite raises.
	RefuseWrite(L *lua.LState)
}

// liveMetatable leads Go code that honours metamethods to its own service's data. Lua code never sees it.
var liveMetatable = NewTable(0, 0)

func init() {
	for event, handler := range (Functions{
		"index": func(L *lua.LState) int { return Return(L, Get(Shown(L, CheckTable(L, 1)), Arg(L, 2))) },
		"newindex": func(L *lua.LState) int {
			SourceOf(Arg(L, 1)).RefuseWrite(L)
			return 0
		},
		"len":   func(L *lua.LState) int { return PushInteger(L, int64(RawLen(Shown(L, CheckTable(L, 1))))) },
		"pairs": func(L *lua.LState) int { return Return(L, NextFunction, Arg(L, 1), lua.LNil) },
	}) {
		SetString(liveMetatable, "__"+event, Operator(event, handler))
	}
	Freeze(liveMetatable)
}

// NewLiveView returns a view whose data may differ from one service, and one moment, to the next.
func NewLiveView(source Source) *lua.LTable {
	return (&specialTable{table{Metatable: liveMetatable, flags: live}, source}).lua()
}

// SourceOf returns the source of a live view, or nil for any other value.
func SourceOf(v lua.LValue) Source {
	if t, ok := v.(*lua.LTable); ok && tableOf(t).flags&live != 0 {
		return tableOf(t).special().detail.(Source)
	}
	return nil
}
