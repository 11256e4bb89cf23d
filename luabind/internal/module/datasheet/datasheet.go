// Package datasheet is the core of skynet.datasheet: sharedata with stricter keys, and a compiled form.
package datasheet

import (
	lua "github.com/yuin/gopher-lua"

	"luanet/luabind/internal/host"
	"luanet/luabind/internal/lua/vm"
	"luanet/luabind/internal/module/internal/edition"
	"luanet/luabind/internal/module/sharedata"
)

var sheets = &sharedata.Kind{Name: "datasheet", CheckKey: checkSheetKey}

// Open pushes skynet.datasheet.core.
var Open = host.Opener(&vm.Library{Name: "datasheet", Functions: vm.Functions{
	"new": sheets.Create, "update": sheets.Replace, "query": sheets.Query, "dump": dumpSheet, "undump": undumpSheet,
	"stage": sheets.Stage,
}})

func checkSheetKey(L *lua.LState, source *lua.LTable, key lua.LValue, at *edition.Place) {
	if key.Type() == lua.LTString {
		return
	}
	if i, _ := vm.AsInteger(key); i < 1 || i > 1 && vm.GetInt(vm.Shown(L, source), i-1) == lua.LNil {
		vm.Raise(L, "%s has the key %s: a datasheet takes only strings, and lists without holes", at.String(), vm.Display(L, key))
	}
}
