package shared

import (
	lua "github.com/yuin/gopher-lua"

	"luanet/luabind/internal/host"
	"luanet/luabind/internal/lua/vm"
)

// A liveKind is what tells sharedata and datasheet apart.
type liveKind struct {
	name     string
	shelf    func(*store) *shelf[document]
	checkKey func(L *lua.LState, source *lua.LTable, key lua.LValue, at *place)
}

var (
	dataKind  = &liveKind{"sharedata", func(s *store) *shelf[document] { return &s.data }, checkDataKey}
	sheetKind = &liveKind{"datasheet", func(s *store) *shelf[document] { return &s.sheets }, checkSheetKey}
)

// OpenData pushes skynet.sharedata.core.
var OpenData = host.Opener(&vm.Library{Name: "sharedata", Functions: vm.Functions{
	"new": dataKind.create, "update": dataKind.update, "query": dataKind.query,
	"delete": dataKind.delete, "deepcopy": dataKind.deepCopy, "flush": flush,
}})

// OpenSheet pushes skynet.datasheet.core.
var OpenSheet = host.Opener(&vm.Library{Name: "datasheet", Functions: vm.Functions{
	"new": sheetKind.create, "update": sheetKind.updateExisting, "query": sheetKind.query,
	"dump": dumpSheet, "undump": undumpSheet,
}})

func checkDataKey(L *lua.LState, _ *lua.LTable, key lua.LValue, at *place) {
	if _, isInteger := vm.AsInteger(key); !isInteger && key.Type() != lua.LTString {
		vm.Raise(L, "Invalid key type %s in %s: a key must be a string or an integer", vm.TypeName(key), at.String())
	}
}

func checkSheetKey(L *lua.LState, source *lua.LTable, key lua.LValue, at *place) {
	if key.Type() == lua.LTString {
		return
	}
	if i, _ := vm.AsInteger(key); i < 1 || i > 1 && vm.GetInt(vm.Shown(L, source), i-1) == lua.LNil {
		vm.Raise(L, "%s has the key %s: a datasheet takes only strings, and lists without holes", at.String(), vm.Display(L, key))
	}
}

func (k *liveKind) existing(L *lua.LState) *document {
	name := vm.CheckString(L, 1)
	d := k.shelf(storeOf(L)).get(name)
	if d == nil {
		vm.Raise(L, "there is no %s named '%s'", k.name, name)
	}
	return d
}

// add reports whether the name in argument 1 was free for the table in argument 2.
func (k *liveKind) add(L *lua.LState) bool {
	name, documents := vm.CheckString(L, 1), k.shelf(storeOf(L))
	if documents.get(name) != nil {
		return false
	}
	d := newDocument(name)
	d.write(L, vm.CheckTable(L, 2), k)
	_, taken := documents.byName.LoadOrStore(name, d)
	return !taken
}

func (k *liveKind) create(L *lua.LState) int {
	if !k.add(L) {
		vm.Raise(L, "the %s '%s' exists already", k.name, vm.CheckString(L, 1))
	}
	return 0
}

func (k *liveKind) update(L *lua.LState) int {
	if k.add(L) {
		return 0
	}
	return k.updateExisting(L)
}

func (k *liveKind) updateExisting(L *lua.LState) int {
	k.existing(L).write(L, vm.CheckTable(L, 2), k)
	return 0
}

func (k *liveKind) query(L *lua.LState) int {
	d := k.existing(L)
	readerOf(L).edition(L, d)
	return vm.Return(L, d.root.view)
}

func (k *liveKind) delete(L *lua.LState) int {
	k.shelf(storeOf(L)).byName.CompareAndDelete(vm.CheckString(L, 1), k.existing(L))
	return 0
}

// deepCopy takes a name and a path of keys.
func (k *liveKind) deepCopy(L *lua.LState) int {
	d := k.existing(L)
	edition := readerOf(L).editions[d]
	if edition == nil {
		edition = d.latest.Load()
	}
	var value lua.LValue = d.root.view
	for n := 2; vm.Arg(L, n) != lua.LNil && branchOf(value) != nil; n++ {
		value = vm.Get(edition.dataOf(branchOf(value)), vm.Arg(L, n))
	}
	return vm.Return(L, edition.thaw(L, value))
}

func flush(L *lua.LState) int {
	r := readerOf(L)
	for d := range r.editions {
		r.catchUp(d)
	}
	return 0
}
