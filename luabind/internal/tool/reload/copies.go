package reload

import (
	"slices"
	"strings"

	lua "github.com/yuin/gopher-lua"

	"luanet/luabind/internal/lua/syntax"
	"luanet/luabind/internal/lua/vm"
)

// A class that began as a copy of its base, or took in a mixin, shares its closures and so gets
// their edits. Here it gets the members that were added or removed, which those edits may need.

// oftenLeftOut are what a class library may not copy, besides metamethods.
var oftenLeftOut = []string{"new", "init", "ctor", "initialize", "included"}

// withMethods tells a change to a field which functions the old text gave the same table.
func (p *plan) withMethods(c *change, s *side, b *binding) *change {
	if index, ok := b.target.(*syntax.Index); ok && c != nil {
		table, _, _ := p.old.lastValue(index.Object, s)
		c.methods = p.old.methodsOf(s.place(index.Object), literalOf(table.expr))
	}
	return c
}

// methodsOf returns the names of the functions that statements give the table at a place, and those of its literal, which may be nil.
func (s *side) methodsOf(place string, literal *syntax.Table) []lua.LValue {
	if s.methods == nil {
		s.methods = map[string][]lua.LValue{}
		for _, b := range s.bindings {
			if index, ok := b.target.(*syntax.Index); ok && isFunction(b.value.expr) && constantOf(index.Key) != nil {
				s.methods[s.place(index.Object)] = append(s.methods[s.place(index.Object)], constantOf(index.Key))
			}
		}
	}
	names := slices.Clip(s.methods[place])
	if literal != nil {
		for _, field := range literal.Fields {
			if field.Key != nil && constantOf(field.Key) != nil && isFunction(field.Value) {
				names = append(names, constantOf(field.Key))
			}
		}
	}
	return names
}

// copiesOf returns the tables that have or began with one of a class's own functions, and something under the name of each other one.
func (u *update) copiesOf(class *lua.LTable, methods []lua.LValue) []*lua.LTable {
	copies, known := u.copies[class]
	if known {
		return copies
	}
	methods = slices.DeleteFunc(slices.Clone(methods), func(key lua.LValue) bool {
		return strings.HasPrefix(key.String(), "__") || slices.Contains(oftenLeftOut, key.String()) || vm.Get(class, key).Type() != lua.LTFunction
	})
	for _, table := range u.found.tables {
		if len(methods) == 0 {
			break
		}
		// Counting keys first leaves the lazy libraries unbuilt.
		if table != class && len(vm.StorageOf(table).Keys) >= len(methods) &&
			!slices.ContainsFunc(methods, func(key lua.LValue) bool { return vm.Get(table, key) == lua.LNil }) &&
			slices.ContainsFunc(methods, func(key lua.LValue) bool {
				return vm.Get(table, key) == vm.Get(class, key) || slices.Contains(u.found.inherited[table], vm.Get(class, key))
			}) {
			copies = append(copies, table)
		}
	}
	u.copies[class] = copies
	return copies
}

// storeInCopies comes before the store in the class itself. A copy that has its own member of that name keeps it.
func (u *update) storeInCopies(c *change, at access, value lua.LValue) {
	displaced := at.get()
	if at.table == nil || len(c.methods) == 0 || displaced != lua.LNil && displaced.Type() != lua.LTFunction {
		return
	}
	for _, table := range u.copiesOf(at.table, c.methods) {
		if vm.Get(table, at.key) == displaced {
			u.store(rawField(table, at.key), value)
		}
	}
}
