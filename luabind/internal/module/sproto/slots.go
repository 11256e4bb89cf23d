package sproto

import (
	"sync/atomic"

	lua "github.com/yuin/gopher-lua"

	"luanet/luabind/internal/lua/vm"
)

const slotCount = 16

// Slots hold the schemas that the services of one node share.
type Slots [slotCount]atomic.Pointer[schema]

// service is what a runtime knows of its node.
type service struct{ slots *Slots }

// Open pushes sproto.core for a service of the node that owns s.
func (s *Slots) Open(L *lua.LState) int {
	vm.Local[service](vm.RuntimeOf(L)).slots = s
	return vm.Return(L, library.New())
}

func checkSlot(L *lua.LState, n int) (*atomic.Pointer[schema], int64) {
	index := vm.Opt(L, n, vm.CheckInteger, 0)
	if index < 0 || index >= slotCount {
		vm.Raise(L, "Invalid global slot index %d: slots are 0 to %d", index, slotCount-1)
	}
	return &vm.Local[service](vm.RuntimeOf(L)).slots[index], index
}

func saveSchema(L *lua.LState) int {
	slot, _ := checkSlot(L, 2)
	s := checkSchema(L, 1)
	s.saved.Store(true)
	slot.Store(s)
	return 0
}

func loadSaved(L *lua.LState) int {
	slot, index := checkSlot(L, 1)
	s := slot.Load()
	if s == nil {
		vm.Raise(L, "nil sproto at index %d: nothing has been saved there", index)
	}
	return vm.Return(L, &vm.Light{Value: s})
}
