// Package codectest calls a native module's functions from Go tests and fuzz targets.
package codectest

import (
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	lua "github.com/yuin/gopher-lua"

	"luanet/luabind/internal/lua/vm"
)

// A Module is a native module opened in a runtime of its own.
type Module struct {
	Table *lua.LTable
	rt    *vm.Runtime
}

// Open opens a module for the length of a test.
func Open(t testing.TB, open lua.LGFunction) *Module {
	pool := &vm.Pool{}
	m := &Module{rt: vm.NewRuntime(nil, pool)}
	t.Cleanup(func() {
		m.rt.Close()
		require.NoError(t, pool.Close())
	})
	results, err := m.Apply(t, vm.Function("open", open))
	require.NoError(t, err)
	m.Table = results[0].(*lua.LTable)
	return m
}

// Apply calls fn. A Go panic, which the runtime would pass off as a Lua error, fails the test.
func (m *Module) Apply(t testing.TB, fn lua.LValue, args ...any) (results []lua.LValue, err error) {
	raised := m.rt.Do(func(L *lua.LState) {
		base := L.GetTop()
		L.Push(fn)
		for _, arg := range args {
			L.Push(ToLua(arg))
		}
		vm.Call(L, len(args), lua.MultRet)
		results = slices.Clone(vm.Args(L)[base:])
	})
	if raised != nil {
		require.NotContains(t, raised.Error(), "internal error: ")
		return nil, raised
	}
	return results, nil
}

// Try calls the module's function of that name.
func (m *Module) Try(t testing.TB, name string, args ...any) ([]lua.LValue, error) {
	return m.Apply(t, vm.GetString(m.Table, name), args...)
}

// Call is Try for a call that must succeed. It returns the first result.
func (m *Module) Call(t testing.TB, name string, args ...any) lua.LValue {
	t.Helper()
	results, err := m.Try(t, name, args...)
	require.NoError(t, err)
	return append(results, lua.LNil)[0]
}

// Table is the Go form of a Lua table. Its integer keys are int64.
type Table = map[any]any

// ToLua converts nil, booleans, numbers, strings, byte slices and Tables.
func ToLua(value any) lua.LValue {
	switch value := value.(type) {
	case nil:
		return lua.LNil
	case lua.LValue:
		return value
	case bool:
		return lua.LBool(value)
	case int:
		return vm.Integer(int64(value))
	case int64:
		return vm.Integer(value)
	case float64:
		return lua.LNumber(value)
	case string:
		return lua.LString(value)
	case []byte:
		return lua.LString(value)
	case Table:
		t := vm.NewTable(0, 0)
		for key, item := range value {
			vm.Set(t, ToLua(key), ToLua(item))
		}
		return t
	}
	panic(fmt.Sprintf("no Lua form for %T", value))
}

// ToGo undoes ToLua. Whole numbers become int64.
func ToGo(value lua.LValue) any {
	if i, ok := vm.AsInteger(value); ok {
		return i
	}
	switch value := value.(type) {
	case *lua.LNilType:
		return nil
	case lua.LBool:
		return bool(value)
	case lua.LNumber:
		return float64(value)
	case lua.LString:
		return string(value)
	case *lua.LTable:
		t := Table{}
		vm.ForEach(value, func(key, item lua.LValue) { t[ToGo(key)] = ToGo(item) })
		return t
	}
	return value
}
