// Package memory is skynet.memory.
package memory

import (
	"context"
	"log/slog"
	"runtime"
	"runtime/debug"
	"strings"

	lua "github.com/yuin/gopher-lua"

	"luanet/luabind/internal/host"
	"luanet/luabind/internal/lua/vm"
)

// Open pushes skynet.memory. Go's heap stands in for the C allocator.
var Open = host.Opener(&vm.Library{Name: "memory", Functions: vm.Functions{
	"total":   func(L *lua.LState) int { return vm.PushInteger(L, int64(heap().HeapAlloc)) },
	"block":   func(L *lua.LState) int { return vm.PushInteger(L, int64(heap().HeapObjects)) },
	"current": func(L *lua.LState) int { return vm.PushInteger(L, host.Of(L).MeasureMemory()) },
	"jestat":  func(L *lua.LState) int { return vm.Return(L, allocatorFigures()) },
	"info":    serviceFigures, "mallctl": allocatorFigure, "dump": logServices, "dumpinfo": logAllocator,
	"dumpheap":   func(L *lua.LState) int { return vm.Raise(L, "dumpheap needs jemalloc, which luanet does not use") },
	"profactive": func(L *lua.LState) int { return vm.Return(L, lua.LFalse) },
}})

func heap() *runtime.MemStats {
	stats := &runtime.MemStats{}
	runtime.ReadMemStats(stats)
	return stats
}

var allocatorShape = vm.NewShape("stats.allocated", "stats.active", "stats.resident", "stats.mapped", "stats.retained")

func allocatorFigures() *lua.LTable {
	h := heap()
	return allocatorShape.New(vm.Integer(int64(h.HeapAlloc)), vm.Integer(int64(h.HeapInuse)), vm.Integer(int64(h.Sys-h.HeapReleased)),
		vm.Integer(int64(h.Sys)), vm.Integer(int64(h.HeapReleased)))
}

// allocatorFigure also takes jemalloc's request to give free memory back, such as "arena.0.purge".
func allocatorFigure(L *lua.LState) int {
	if strings.HasSuffix(vm.CheckString(L, 1), ".purge") {
		vm.Blocking(L, func(context.Context) { debug.FreeOSMemory() })
	}
	figure, _ := vm.ToInteger(vm.GetString(allocatorFigures(), vm.CheckString(L, 1)))
	return vm.PushInteger(L, figure)
}

func logAllocator(L *lua.LState) int {
	vm.ForEach(allocatorFigures(), func(name, bytes lua.LValue) {
		host.Of(L).Logf(slog.LevelInfo, "%s %s", name, vm.Display(L, bytes))
	})
	return 0
}

func serviceFigures(L *lua.LState) int {
	self, figures := host.Of(L), vm.NewTable(0, 0)
	self.MeasureMemory()
	for _, s := range self.Node().LuaServices() {
		vm.SetInt(figures, int64(s.Handle()), vm.Integer(s.Memory()))
	}
	return vm.Return(L, figures)
}

func logServices(L *lua.LState) int {
	self := host.Of(L)
	self.MeasureMemory()
	for _, s := range self.Node().LuaServices() {
		self.Logf(slog.LevelInfo, "%s -> %dkb", s.Handle(), s.Memory()>>10)
	}
	return 0
}
