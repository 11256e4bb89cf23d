package vm

import lua "github.com/yuin/gopher-lua"

// A lazyTable is empty until its first use, when it takes over what build returns.
// The VM notices that use through lazyMetatable, and this package in contents and writable.
type lazyTable struct {
	table
	build func() *lua.LTable
}

// It shares the tag of listMetatable, since both are hidden and neither is a view.
var lazyMetatable = &lua.LTable{Metatable: listTag}

func init() {
	SetString(lazyMetatable, "__index", Operator("index", func(L *lua.LState) int {
		return Return(L, Get(CheckTable(L, 1), Arg(L, 2)))
	}))
	SetString(lazyMetatable, "__newindex", Operator("newindex", func(L *lua.LState) int {
		if problem := keyProblem(Arg(L, 2)); problem != "" {
			Raise(L, "%s", problem)
		}
		Set(CheckTable(L, 1), Arg(L, 2), Arg(L, 3))
		return 0
	}))
}

// NewLazy returns a table that costs little until it is used. The new table that
// build returns has no list items, and nothing else refers to it.
func NewLazy(build func() *lua.LTable) *lua.LTable {
	return (&lazyTable{table{Metatable: lazyMetatable}, build}).lua()
}

// Lazy is New, put off until the table is used.
func (l *Library) Lazy() *lua.LTable { return NewLazy(l.New) }

func (t *lazyTable) fill() { t.table, t.build = *tableOf(t.build()), nil }

// SetStringMetatable gives all strings their metatable, before any thread exists.
func (rt *Runtime) SetStringMetatable(mt *lua.LTable) { rt.shared.builtinMts[int(lua.LTString)] = mt }
