package vm

import lua "github.com/yuin/gopher-lua"

// A Source gives a live view its contents. All services use it at once.
type Source interface {
	// Data returns the frozen table that L's service sees now. It may raise.
	Data(L *lua.LState) *lua.LTable
	// RefuseWrite raises.
	RefuseWrite(L *lua.LState)
}

type liveView struct {
	table
	source Source
}

// noData is what a live view holds for code that has no LState to ask with.
var noData = &table{Metatable: lua.LNil}

// liveMetatable is the one view metatable that is not hidden from Go code, so
// that whatever honours metamethods reads a live view rightly.
var liveMetatable = (&table{Metatable: viewTag, array: []lua.LValue{noData.lua(), lua.LNil}}).lua()

func init() {
	next := Function("next", func(L *lua.LState) int {
		key, value := Next(L, CheckTable(L, 1), Arg(L, 2))
		return Return(L, key, value)
	})
	for event, handler := range (Functions{
		"index": func(L *lua.LState) int {
			args := Args(L)
			args[1] = tableOf(Shown(L, args[0].(*lua.LTable))).get(args[1])
			return 1
		},
		"newindex": func(L *lua.LState) int {
			liveOf(CheckTable(L, 1)).source.RefuseWrite(L)
			return 0
		},
		"len":   func(L *lua.LState) int { return PushInteger(L, int64(RawLen(Shown(L, CheckTable(L, 1))))) },
		"pairs": func(L *lua.LState) int { return Return(L, next, Arg(L, 1), lua.LNil) },
	}) {
		SetString(liveMetatable, "__"+event, Operator(event, handler))
	}
}

// NewLiveView returns a view whose data may differ from one service, and one moment, to the next.
func NewLiveView(source Source) *lua.LTable {
	return (&liveView{table{Metatable: liveMetatable}, source}).lua()
}

// SourceOf returns the source of a live view, or nil for any other value.
func SourceOf(v lua.LValue) Source {
	if t, ok := v.(*lua.LTable); ok {
		if mt, _ := t.Metatable.(*lua.LTable); mt == liveMetatable {
			return liveOf(t).source
		}
	}
	return nil
}

// Shown returns the table to read in place of t without metamethods: a live view's
// present data, or else t. Neither Lua code nor Next may be given that data.
func Shown(L *lua.LState, t *lua.LTable) *lua.LTable {
	if source := SourceOf(t); source != nil {
		return source.Data(L)
	}
	return t
}
