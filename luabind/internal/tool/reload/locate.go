package reload

import (
	"fmt"

	lua "github.com/yuin/gopher-lua"

	"luanet/luabind/internal/lua/stdlib"
	"luanet/luabind/internal/lua/vm"
)

func rawField(table *lua.LTable, key lua.LValue) access {
	return access{func() lua.LValue { return vm.Get(table, key) }, func(value lua.LValue) { vm.Set(table, key, value) }, address{table: table, key: key}}
}

// locate finds a change's slot. It is not reachable if the program has taken away what led to it.
func (u *update) locate(c *change, parent *lua.LTable) (at access, reachable bool) {
	switch c.slot.kind {
	case inVariable:
		cell := u.draft.cells[c.slot.variable]
		return access{get: cell.Value, set: cell.SetValue, address: address{cell: cell}}, cell != nil
	case inResult:
		returned := u.valueOf(c.was.value)
		if returned == nil && u.instance.name != "" { // a tail call leaves no record
			returned = vm.GetString(stdlib.Loaded(vm.RuntimeOf(u.L)), u.instance.name)
		}
		return access{get: func() lua.LValue { return returned }}, returned != nil && returned != collected
	case inMetatable:
		return u.metatableOf(parent), true
	}
	object := lua.LValue(parent)
	if parent == nil {
		object = u.valueOf(c.slot.root)
	}
	for i, operand := range c.slot.path {
		key := u.valueOf(operand)
		table, isTable := object.(*lua.LTable)
		if !isTable && object != nil && c.was.value == nil && c.was.function == nil && !u.guessing {
			u.raise(c.line, fmt.Sprintf("cannot set %s: attempt to index a %s value", c.name, vm.TypeName(object)))
		}
		if !isTable || key == nil || key == collected {
			break
		}
		if i == len(c.slot.path)-1 {
			return u.fieldOf(c, table, key, parent != nil)
		}
		object = vm.Index(u.L, table, key)
	}
	return access{}, false
}

func (u *update) fieldOf(c *change, table *lua.LTable, key lua.LValue, inLiteral bool) (at access, reachable bool) {
	// Taking an item from the middle of a list would leave a hole, and so would adding one beyond its end.
	if position, _ := vm.AsInteger(key); c.isItem && (c.value == nil && c.children == nil && vm.GetInt(table, position+1) != lua.LNil ||
		c.was.absent && position > 1 && vm.GetInt(table, position-1) == lua.LNil && !u.guessing) {
		return access{}, false
	}
	if inLiteral || vm.Get(table, key) != lua.LNil || vm.Metafield(u.L, table, "__newindex") == lua.LNil {
		return rawField(table, key), true
	}
	// A class library keeps its methods elsewhere. Its metamethod cannot be undone, so only the last pass calls it.
	current := lua.LNil
	if !c.was.absent {
		current = vm.Index(u.L, table, key)
	}
	stored := false
	return access{get: func() lua.LValue { return current }, set: func(value lua.LValue) {
		if u.mode == commit && !stored {
			stored = true
			u.late = append(u.late, [3]lua.LValue{table, key, value})
		}
	}}, true
}

func (u *update) metatableOf(table *lua.LTable) access {
	return access{
		get: func() lua.LValue {
			if metatable := vm.TableMetatable(table); metatable != nil {
				return metatable
			}
			return lua.LNil
		},
		set: func(value lua.LValue) {
			metatable, _ := value.(*lua.LTable)
			vm.SetMetatable(u.L, table, metatable)
		},
	}
}
