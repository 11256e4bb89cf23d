// Package sharetable is the core of skynet.sharetable.
package sharetable

import (
	"sync/atomic"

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
	// next is the view that a reload has put in its stead, or itself if a reload left it out.
	next atomic.Pointer[lua.LTable]
}

// Open pushes skynet.sharetable.core.
var Open = host.Opener(&vm.Library{Name: "sharetable", Functions: vm.Functions{
	"publish": publishTable, "query": queryTable, "names": tableNames, "update": updateTables, "stage": stageTable,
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
			f.frozen[v] = f.table(v, &origin{Place: at, root: f.root})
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
	view := f.Copy(source)
	vm.SetViewNote(view, &vm.Light{Value: from})
	f.Later(func() {
		f.Freeze(view, func(key, value lua.LValue) (_, _ lua.LValue) {
			// No path leads to a table that is a key.
			key = f.value(key, edition.Place{Parent: &from.Place, Key: lua.LNil})
			return key, f.value(value, edition.Place{Parent: &from.Place, Key: key})
		})
	})
	return view
}

// freeze takes (name, table, strict).
func freeze(L *lua.LState) *fixedEdition {
	name, source := vm.CheckString(L, 1), vm.CheckTable(L, 2)
	f := fixedFreezer{edition.Freezer{L: L}, &edition.Place{Key: lua.LString(name)}, lua.LVAsBool(vm.Arg(L, 3)), map[lua.LValue]lua.LValue{}}
	root := f.value(source, *f.root).(*lua.LTable)
	f.Finish()
	return &fixedEdition{root}
}

func publishTable(L *lua.LState) int {
	tablesOf(L).Store(vm.CheckString(L, 1), freeze(L))
	return 0
}

func queryTable(L *lua.LState) int {
	if latest := tablesOf(L).Get(vm.CheckString(L, 1)); latest != nil {
		vm.Local[reader](vm.RuntimeOf(L)).read(host.Of(L), vm.CheckString(L, 1))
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

// A renewal maps names to the roots that their older views give way to. With a nil root, they follow only reloads.
type renewal map[lua.LValue]*lua.LTable

// successor returns what stands in the place of an outdated view, which may be nil or no table.
func (r renewal) successor(v lua.LValue) (_ lua.LValue, outdated bool) {
	from := originOf(v)
	if from == nil {
		return v, false
	}
	root, named := r[from.root.Key]
	if !named {
		return v, false
	}
	for next := from.next.Load(); next != nil; next = from.next.Load() {
		if v == lua.LValue(next) {
			return v, outdated
		}
		v, from, outdated = next, originOf(next), true
	}
	if root == nil || originOf(root).root == from.root {
		return v, outdated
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
	r.renew(vm.RuntimeOf(L), true)
	return 0
}

func (r renewal) renew(rt *vm.Runtime, inTasks bool) {
	sweep.Walk(rt, func(object lua.LValue) {
		switch object := object.(type) {
		case *lua.LTable:
			r.renewTable(object)
		case *lua.LFunction:
			r.renewUpvalues(object)
		case *vm.Thread:
			if registers := object.Registers(); inTasks {
				for i, value := range registers {
					registers[i], _ = r.successor(value)
				}
			}
		}
	})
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
