package testrun

import (
	"math"
	"time"

	lua "github.com/yuin/gopher-lua"

	"luanet/core"
	"luanet/luabind/internal/lua/vm"
	"luanet/luabind/internal/module/cluster"
	"luanet/luabind/internal/module/datasheet"
	"luanet/luabind/internal/module/sharedata"
	"luanet/luabind/internal/module/sharetable"
)

// What a test changes in its node. Each of these gives Lua a function that undoes it.

func returnUndo(L *lua.LState, steps ...func()) int {
	return vm.Return(L, vm.Function("undo", procedure(func(*lua.LState) {
		for _, step := range steps {
			step()
		}
	})))
}

func (r *nodeRun) luaKeepShared(L *lua.LState) int {
	return returnUndo(L, sharedata.Checkpoint(r.node), sharetable.Checkpoint(r.node), datasheet.Checkpoint(r.node))
}

func (r *nodeRun) luaSetDate(L *lua.LState) int {
	ticks := vm.CheckInteger(L, 1)
	undo := r.simulation.SetDate(time.Unix(ticks/100, ticks%100*int64(core.Tick)))
	r.dateSet(false)
	return returnUndo(L, undo, func() { r.dateSet(true) })
}

func (r *nodeRun) luaTakeName(L *lua.LState) int {
	name := vm.CheckString(L, 1)
	previous := r.node.Core.Rebind(name, core.Handle(vm.CheckInteger(L, 2)&math.MaxUint32))
	return returnUndo(L, func() { r.node.Core.Rebind(name, previous) })
}

func luaTakeRemote(L *lua.LState) int { return returnUndo(L, cluster.StandIn(L)) }
