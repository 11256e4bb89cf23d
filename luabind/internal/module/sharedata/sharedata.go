// Package sharedata is the core of skynet.sharedata, on which skynet.datasheet is built too.
package sharedata

import (
	lua "github.com/yuin/gopher-lua"

	"luanet/luabind/internal/host"
	"luanet/luabind/internal/lua/vm"
	"luanet/luabind/internal/module/internal/edition"
)

// A Kind is a module whose tables follow their updates. Each has names of its own.
type Kind struct {
	Name string
	// CheckKey raises for a key that the module does not take.
	CheckKey func(L *lua.LState, source *lua.LTable, key lua.LValue, at *edition.Place)

	shelves host.Part[edition.Shelf[document]]
}

func (k *Kind) documents(L *lua.LState) *edition.Shelf[document] {
	return k.shelves.Of(host.Of(L).Node())
}

var dataKind = &Kind{Name: "sharedata", CheckKey: checkDataKey}

// Open pushes skynet.sharedata.core.
var Open = host.Opener(&vm.Library{Name: "sharedata", Functions: vm.Functions{
	"new": dataKind.Create, "update": dataKind.update, "query": dataKind.Query,
	"delete": dataKind.delete, "deepcopy": dataKind.deepCopy, "flush": flush, "stage": dataKind.Stage,
}})

func checkDataKey(L *lua.LState, _ *lua.LTable, key lua.LValue, at *edition.Place) {
	if _, isInteger := vm.AsInteger(key); !isInteger && key.Type() != lua.LTString {
		vm.Raise(L, "Invalid key type %s in %s: a key must be a string or an integer", vm.TypeName(key), at.String())
	}
}

func (k *Kind) existing(L *lua.LState) *document {
	name := vm.CheckString(L, 1)
	d := k.documents(L).Get(name)
	if d == nil {
		vm.Raise(L, "there is no %s named '%s'", k.Name, name)
	}
	return d
}

// add reports whether the name in argument 1 was free for the table in argument 2.
func (k *Kind) add(L *lua.LState) bool {
	name, documents := vm.CheckString(L, 1), k.documents(L)
	if documents.Get(name) != nil {
		return false
	}
	d := newDocument(name)
	d.write(L, vm.CheckTable(L, 2), k)
	_, taken := documents.LoadOrStore(name, d)
	return !taken
}

// Create takes a new name and a table.
func (k *Kind) Create(L *lua.LState) int {
	if !k.add(L) {
		vm.Raise(L, "the %s '%s' exists already", k.Name, vm.CheckString(L, 1))
	}
	return 0
}

func (k *Kind) update(L *lua.LState) int {
	if k.add(L) {
		return 0
	}
	return k.Replace(L)
}

// Replace takes a name in use and its next table.
func (k *Kind) Replace(L *lua.LState) int {
	k.existing(L).write(L, vm.CheckTable(L, 2), k)
	return 0
}

// Query takes a name, and returns its view.
func (k *Kind) Query(L *lua.LState) int {
	d := k.existing(L)
	readerOf(L).editionOf(L, d)
	return vm.Return(L, d.root.view)
}

func (k *Kind) delete(L *lua.LState) int {
	k.documents(L).CompareAndDelete(vm.CheckString(L, 1), k.existing(L))
	return 0
}

// deepCopy takes a name and a path of keys.
func (k *Kind) deepCopy(L *lua.LState) int {
	d := k.existing(L)
	seen := readerOf(L).editions[d]
	if seen == nil {
		seen = d.latest.Load()
	}
	var value lua.LValue = d.root.view
	for n := 2; vm.Arg(L, n) != lua.LNil && branchOf(value) != nil; n++ {
		value = vm.Get(seen.dataOf(branchOf(value)), vm.Arg(L, n))
	}
	return vm.Return(L, seen.thaw(L, value))
}

func flush(L *lua.LState) int {
	r := readerOf(L)
	for d := range r.editions {
		r.catchUp(d)
	}
	return 0
}
