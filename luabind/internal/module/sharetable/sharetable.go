// Package sharetable is the core of skynet.sharetable.
package sharetable

import (
	lua "github.com/yuin/gopher-lua"

	"luanet/luabind/internal/host"
	"luanet/luabind/internal/lua/sweep"
	"luanet/luabind/internal/lua/vm"
	"luanet/luabind/internal/module/internal/edition"
)

// A fixedEdition is one load of a sharetable. Its views show the same data for ever.
type fixedEdition struct{ root *lua.LTable }

var tables host.Part[edition.Shelf[fixedEdition]]

func tablesOf(L *lua.LState) *edition.Shelf[fixedEdition] { return tables.Of(host.Of(L).Node()) }

// An origin is the note on a fixed view. It does not keep the rest of its edition alive.
type origin struct {
	edition.Place
	root *edition.Place
}

// Open pushes skynet.sharetable.core.
var Open = host.Opener(&vm.Library{Name: "sharetable", Functions: vm.Functions{
	"publish": publishTable, "query": queryTable, "names": tableNames, "update": updateTables,
}})

type fixedFreezer struct {
	edition.Freezer
	root *edition.Place
	// strict refuses a metatable, which is otherwise dropped as in a message.
	strict bool
	frozen map[lua.LValue]lua.LValue
}

func (f *fixedFreezer) value(v lua.LValue, at edition.Place) lua.LValue {
	if _, light := v.(*vm.Light); light || edition.IsPlain(v) {
		return v
	}
	if f.frozen[v] == nil {
		switch v := v.(type) {
		case *lua.LTable:
			f.frozen[v] = f.table(v, &origin{at, f.root})
		case *lua.LFunction:
			f.frozen[v] = f.function(v, at)
		default:
			vm.Raise(f.L, "Invalid type [%s] at %s", vm.TypeName(v), at.String())
		}
	}
	return f.frozen[v]
}

func (f *fixedFreezer) function(fn *lua.LFunction, at edition.Place) *lua.LFunction {
	if len(fn.Upvalues) > 0 {
		vm.Raise(f.L, "Invalid function with upvalue at %s: a shared function may use no outer local and no global", at.String())
	}
	if fn.IsG {
		return fn
	}
	return vm.ProtoOf(fn.Proto).Instantiate(lua.LNil)
}

func (f *fixedFreezer) table(source *lua.LTable, from *origin) *lua.LTable {
	if f.strict && vm.TableMetatable(source) != nil && !vm.IsView(source) {
		vm.Raise(f.L, "Can't share metatable at %s", from.String())
	}
	view := vm.NewBlankView(&vm.Light{Value: from})
	f.Later(func() {
		vm.FillView(view, f.Copy(source, func(key, value lua.LValue) (_, _ lua.LValue) {
			// No path leads to a table that is a key.
			key = f.value(key, edition.Place{Parent: &from.Place, Key: lua.LNil})
			return key, f.value(value, edition.Place{Parent: &from.Place, Key: key})
		}))
	})
	return view
}

// publishTable takes (name, table, strict).
func publishTable(L *lua.LState) int {
	name, source := vm.CheckString(L, 1), vm.CheckTable(L, 2)
	f := fixedFreezer{edition.Freezer{L: L}, &edition.Place{Key: lua.LString(name)}, lua.LVAsBool(vm.Arg(L, 3)), map[lua.LValue]lua.LValue{}}
	root := f.value(source, *f.root).(*lua.LTable)
	f.Finish()
	tablesOf(L).Store(name, &fixedEdition{root})
	return 0
}

func queryTable(L *lua.LState) int {
	if latest := tablesOf(L).Get(vm.CheckString(L, 1)); latest != nil {
		return vm.Return(L, latest.root)
	}
	return 0
}

func tableNames(L *lua.LState) int {
	var names []lua.LValue
	for name := range tablesOf(L).Range {
		names = append(names, lua.LString(name.(string)))
	}
	return vm.Return(L, vm.NewList(names))
}

func originOf(v lua.LValue) *origin {
	from, _ := vm.ToObject[*origin](vm.ViewNote(v))
	return from
}

// A renewal maps names to the roots that their older views give way to.
type renewal map[lua.LValue]*lua.LTable

// successor returns what stands in the place of an outdated view, which may be nil or no table.
func (r renewal) successor(v lua.LValue) (_ lua.LValue, outdated bool) {
	from := originOf(v)
	if from == nil {
		return v, false
	}
	root := r[from.root.Key]
	if root == nil || originOf(root).root == from.root {
		return v, false
	}
	v = root
	for _, key := range from.Keys() {
		t, ok := v.(*lua.LTable)
		if !ok {
			return lua.LNil, true
		}
		v = vm.Get(t, key)
	}
	return v, true
}

// updateTables makes all of the service's references lead into the latest editions of those names.
// Its cost follows the size of the service, not of the data.
func updateTables(L *lua.LState) int {
	r := renewal{}
	for n := 1; n <= L.GetTop(); n++ {
		name := vm.CheckString(L, n)
		if latest := tablesOf(L).Get(name); latest != nil {
			r[lua.LString(name)] = latest.root
		}
	}
	sweep.Walk(vm.RuntimeOf(L), func(object lua.LValue) {
		switch object := object.(type) {
		case *lua.LTable:
			r.renewTable(object)
		case *lua.LFunction:
			r.renewUpvalues(object)
		case *vm.Thread:
			registers := object.Registers()
			for i, value := range registers {
				registers[i], _ = r.successor(value)
			}
		}
	})
	return 0
}

func (r renewal) renewUpvalues(fn *lua.LFunction) {
	for _, upvalue := range fn.Upvalues {
		if upvalue == nil {
			continue
		}
		if value, outdated := r.successor(upvalue.Value()); outdated {
			upvalue.SetValue(value)
		}
	}
}

func (r renewal) renewTable(t *lua.LTable) {
	var stale []lua.LValue
	isOutdated := func(v lua.LValue) bool {
		_, outdated := r.successor(v)
		return outdated
	}
	// The storage is read in place, since a traversal would build each lazy library.
	storage := vm.StorageOf(t)
	for i, value := range storage.Items {
		if isOutdated(value) {
			stale = append(stale, vm.Integer(int64(i+1)))
		}
	}
	for name, value := range storage.Named {
		if isOutdated(value) {
			stale = append(stale, lua.LString(name))
		}
	}
	for key, value := range storage.Hashed {
		if isOutdated(key) || isOutdated(value) {
			stale = append(stale, key)
		}
	}
	for _, key := range stale {
		value, _ := r.successor(vm.Get(t, key))
		newKey, moved := r.successor(key)
		if moved {
			vm.Set(t, key, lua.LNil)
		}
		if newKey != lua.LNil {
			vm.Set(t, newKey, value)
		}
	}
}
