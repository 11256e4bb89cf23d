package luabind

import (
	"errors"
	"fmt"
	"math"
	"reflect"

	lua "github.com/yuin/gopher-lua"

	"luanet/luabind/internal/host/pack"
	"luanet/luabind/internal/lua/vm"
)

// How values pass between Go and Lua. The package's comment has the rules.

func raiseTooDeep(L *lua.LState) {
	vm.Raise(L, "a value is nested deeper than %d tables, or contains itself", pack.MaxDepth)
}

func toGoList(L *lua.LState, values []lua.LValue, depth int) []any {
	list := make([]any, len(values))
	for i, value := range values {
		list[i] = toGo(L, value, depth)
	}
	return list
}

func toGo(L *lua.LState, value lua.LValue, depth int) any {
	switch value := value.(type) {
	case vm.Int:
		return int64(value)
	case *lua.LNilType:
		return nil
	case lua.LBool:
		return bool(value)
	case lua.LNumber:
		// Go gets a whole number as an int64, whichever subtype Lua has given it.
		if whole, ok := vm.ToInteger(value); ok && math.Abs(float64(value)) < 1<<53 {
			return whole
		}
		return float64(value)
	case lua.LString:
		return string(value)
	case *lua.LTable:
		if depth >= pack.MaxDepth {
			raiseTooDeep(L)
		}
		return tableToGo(L, vm.Shown(L, value), depth+1)
	}
	vm.Raise(L, "a %s cannot be passed to Go", vm.TypeName(value))
	return nil
}

func tableToGo(L *lua.LState, table *lua.LTable, depth int) any {
	vm.Poll(L)
	entries, named := map[any]any{}, map[string]any{}
	vm.ForEach(table, func(key, value lua.LValue) {
		if name, ok := key.(lua.LString); ok {
			named[string(name)] = toGo(L, value, depth)
		} else if key.Type() == lua.LTTable {
			vm.Raise(L, "a table as a key cannot be passed to Go")
		} else {
			entries[toGo(L, key, depth)] = toGo(L, value, depth)
		}
	})
	if len(entries) == 0 && len(named) > 0 {
		return named
	}
	list, isList := make([]any, len(entries)), len(named) == 0
	for i := 0; isList && i < len(list); i++ {
		list[i], isList = entries[int64(i+1)]
	}
	if isList {
		return list
	}
	for name, value := range named {
		entries[name] = value
	}
	return entries
}

func pushFromGo(L *lua.LState, values []any) int {
	for _, value := range values {
		vm.Return(L, fromGo(L, reflect.ValueOf(value), 0))
	}
	return len(values)
}

func fromGo(L *lua.LState, value reflect.Value, depth int) lua.LValue {
	switch kind := value.Kind(); {
	case kind == reflect.Invalid:
		return lua.LNil
	case kind == reflect.Interface:
		return fromGo(L, value.Elem(), depth)
	case kind == reflect.Bool:
		return lua.LBool(value.Bool())
	case value.CanInt():
		return vm.Integer(value.Int())
	case value.CanUint():
		return vm.Integer(int64(value.Uint()))
	case value.CanFloat():
		return lua.LNumber(value.Float())
	case kind == reflect.String:
		return lua.LString(value.String())
	case kind == reflect.Slice && value.Type().Elem().Kind() == reflect.Uint8:
		return lua.LString(value.Bytes())
	case kind == reflect.Slice || kind == reflect.Array || kind == reflect.Map:
		if depth >= pack.MaxDepth {
			raiseTooDeep(L)
		}
		return tableFromGo(L, value, depth+1)
	}
	vm.Raise(L, "a Go %s cannot be passed to Lua", value.Type())
	return nil
}

func tableFromGo(L *lua.LState, collection reflect.Value, depth int) *lua.LTable {
	table := vm.NewTable(0, 0)
	for key, value := range collection.Seq2() {
		if collection.Kind() != reflect.Map {
			key = reflect.ValueOf(key.Int() + 1)
		}
		luaKey := fromGo(L, key, depth)
		if number, ok := luaKey.(lua.LNumber); luaKey == lua.LNil || ok && math.IsNaN(float64(number)) {
			vm.Raise(L, "a map with a nil or NaN key cannot be passed to Lua")
		}
		vm.Set(table, luaKey, fromGo(L, value, depth))
	}
	return table
}

// inScratch runs work in a runtime of its own, for Go code that is outside any Lua service.
func inScratch(work func(L *lua.LState)) error {
	pool := &vm.Pool{}
	defer func() { _ = pool.Close() }()
	if err := vm.NewRuntime(nil, pool).Do(work); err != nil {
		return errors.New(err.Error())
	}
	return nil
}

func encode(values []any) (data string, err error) {
	err = inScratch(func(L *lua.LState) {
		pushFromGo(L, values)
		data = pack.Encode(L, vm.Args(L))
	})
	return data, err
}

func decode(data string) (values []any, err error) {
	if err = inScratch(func(L *lua.LState) {
		pack.Decode(L, data)
		values = toGoList(L, vm.Args(L), 0)
	}); err != nil {
		return nil, fmt.Errorf("cannot read the message: %w", err)
	}
	return values, nil
}
