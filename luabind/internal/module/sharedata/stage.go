package sharedata

import (
	lua "github.com/yuin/gopher-lua"

	"luanet/luabind/internal/lua/vm"
	"luanet/luabind/internal/module/internal/edition"
)

// Stage takes a name in use and its next table, and prepares that for a reload. Unlike after an
// update, a table that is held follows its row through a list, and one that has gone keeps its data.
func (k *Kind) Stage(L *lua.LState) int {
	d, source, rows := k.existing(L), vm.CheckTable(L, 2), edition.NewMatcher(L)
	previous, next := d.freeze(L, source, k, rows)
	if rows.Print(source) == rows.Print(d.root.view) {
		return vm.Return(L, lua.LNil)
	}
	readers := 0
	for range d.readers.Range {
		readers++
	}
	return vm.Return(L, edition.Staged(readers, func() bool {
		if d.latest.Load() != previous {
			return false
		}
		// These come first, so that no reader finds another row at the path of its own.
		for i, was := range previous.tables {
			if was.owner != nil && (i >= len(next.tables) || next.tables[i].owner != was.owner) {
				was.owner.last.Store(was.data)
			}
		}
		if !d.latest.CompareAndSwap(previous, next) {
			return false
		}
		d.announce(nil)
		return true
	}))
}
