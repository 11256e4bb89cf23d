package reload

import (
	lua "github.com/yuin/gopher-lua"

	"luanet/luabind/internal/lua/syntax"
	"luanet/luabind/internal/lua/vm"
)

// behind returns the table through which an edit to an old literal shows in what a wrapper such as read_only
// made of it, or nil. That is the literal's own table, or a copy with the same constants. A bare copy
// counts only inside a proxy: elsewhere it may be an object, with fields that were computed from those.
func (u *update) behind(value lua.LValue, literal *syntax.Table, inside bool) *lua.LTable {
	view, isTable := value.(*lua.LTable)
	if !isTable || literal == nil || vm.IsView(view) {
		return nil
	}
	own, _ := u.valueOf(u.plan.oldOperand(source{expr: literal})).(*lua.LTable)
	data := view
	if metatable := vm.TableMetatable(view); metatable != nil && (view != own || len(literal.Fields) > 0) {
		switch index := vm.GetString(metatable, "__index").(type) {
		case *lua.LTable:
			if u.hidesNothing(view, literal) {
				data = index
			}
		case *lua.LFunction:
			if own != nil && u.hidesNothing(view, literal) && readsFrom(index, view, own) {
				data = own
			}
		}
	}
	if data == own {
		return own
	}
	isCopy := (inside || data != view) && !vm.IsView(data) && (data == view || sizeOf(data) == len(literal.Fields))
	u.eachField(literal, func(key lua.LValue, field source) {
		constant, current := constantOf(field.expr), vm.Get(data, key)
		isCopy = isCopy && (constant == current || constant == nil && current != lua.LNil)
	})
	if isCopy {
		return data
	}
	return nil
}

// hidesNothing reports whether a table has none of a literal's keys itself, so that reading them goes to its __index.
func (u *update) hidesNothing(view *lua.LTable, literal *syntax.Table) bool {
	hides := false
	u.eachField(literal, func(key lua.LValue, _ source) { hides = hides || vm.Get(view, key) != lua.LNil })
	return !hides
}

// readsFrom reports whether data is where a proxy would keep it: in an upvalue of
// its __index, in a field of its own or of its metatable, or in a map from proxies.
func readsFrom(index *lua.LFunction, proxy, data *lua.LTable) (found bool) {
	for _, upvalue := range index.Upvalues {
		if held, ok := upvalue.Value().(*lua.LTable); ok && !vm.IsView(held) {
			found = found || held == data || vm.Get(held, proxy) == lua.LValue(data)
		}
	}
	for _, holder := range []*lua.LTable{proxy, vm.TableMetatable(proxy)} {
		vm.ForEach(holder, func(_, value lua.LValue) { found = found || value == lua.LValue(data) })
	}
	return found
}
