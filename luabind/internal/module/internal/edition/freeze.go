package edition

import (
	lua "github.com/yuin/gopher-lua"

	"luanet/luabind/internal/lua/codec"
	"luanet/luabind/internal/lua/vm"
)

// A Freezer copies a table and all that it leads to into tables that never change.
// It works from a queue, so depth costs no stack.
type Freezer struct {
	L     *lua.LState
	queue []func()
	pacer vm.Pacer
}

// Later queues a job for Finish.
func (f *Freezer) Later(job func()) { f.queue = append(f.queue, job) }

// Finish goes deepest first, so that a cycle meets its limit before it fans out.
func (f *Freezer) Finish() {
	for len(f.queue) > 0 {
		last := len(f.queue) - 1
		job := f.queue[last]
		f.queue = f.queue[:last]
		job()
	}
}

type unchanged struct{}

func (unchanged) Convert(v lua.LValue) lua.LValue { return v }

// Copy returns what pairs gives for source.
func (f *Freezer) Copy(source *lua.LTable) *lua.LTable {
	if vm.Metafield(f.L, source, "__pairs") == lua.LNil {
		return vm.Copy(source, unchanged{})
	}
	data := vm.NewTable(0, 0)
	codec.Pairs(f.L, source, func(key, value lua.LValue) {
		f.pacer.Step(f.L)
		vm.Set(data, key, value)
	})
	return data
}

// Freeze makes each entry of a copy what convert gives for it, and then makes the copy a view.
func (f *Freezer) Freeze(data *lua.LTable, convert func(key, value lua.LValue) (_, _ lua.LValue)) {
	var moved [][3]lua.LValue
	vm.ForEach(data, func(key, value lua.LValue) {
		f.pacer.Step(f.L)
		if newKey, newValue := convert(key, value); newKey != key {
			moved = append(moved, [...]lua.LValue{key, newKey, newValue})
		} else if newValue != value {
			vm.Set(data, key, newValue)
		}
	})
	for _, entry := range moved {
		vm.Set(data, entry[0], lua.LNil)
		vm.Set(data, entry[1], entry[2])
	}
	if len(moved) > 0 {
		vm.DropRemoved(data, func(lua.LValue) bool { return true }) // the old keys belong to the writer
	}
	vm.Freeze(data)
}

// IsPlain reports whether v is a string, a number or a boolean.
func IsPlain(v lua.LValue) bool {
	switch v.(type) {
	case lua.LString, lua.LNumber, vm.Int, lua.LBool:
		return true
	}
	return false
}
