// Package stm is skynet.stm: bytes that one service writes and others read.
package stm

import (
	"sync/atomic"

	lua "github.com/yuin/gopher-lua"

	"luanet/luabind/internal/host"
	"luanet/luabind/internal/host/pack"
	"luanet/luabind/internal/lua/vm"
)

// A version is what one write stored.
type version struct {
	data   string
	number uint64
}

type stmWriter struct{ latest *atomic.Pointer[version] }

// References makes the bytes count toward the writer's memory. Readers hold none of them.
func (w stmWriter) References(visit func(lua.LValue)) {
	if latest := w.latest.Load(); latest != nil {
		visit(lua.LString(latest.data))
	}
}

func (w stmWriter) write(L *lua.LState, n int) {
	next := &version{pack.CheckBytes(L, n), versions.Add(1)}
	vm.Charge(L, len(next.data))
	w.latest.Store(next)
}

var versions atomic.Uint64

type stmReader struct {
	latest *atomic.Pointer[version]
	seen   uint64
}

var (
	writerClass = &vm.Class{Name: "stm.writer", Metamethods: vm.Functions{"__call": writeBytes, "__gc": withdraw}}
	readerClass = &vm.Class{Name: "stm.reader", Metamethods: vm.Functions{"__call": readBytes}}
)

// Open pushes skynet.stm.
var Open = host.Opener(&vm.Library{Name: "stm", Functions: vm.Functions{
	"new": func(L *lua.LState) int {
		writer := stmWriter{&atomic.Pointer[version]{}}
		writer.write(L, 1)
		return vm.Return(L, writerClass.New(L, writer))
	},
	"copy": func(L *lua.LState) int {
		return vm.Return(L, &vm.Light{Value: vm.CheckObject[stmWriter](L, 1, "stm writer").latest})
	},
	"newcopy": func(L *lua.LState) int {
		return vm.Return(L, readerClass.New(L, &stmReader{latest: vm.CheckObject[*atomic.Pointer[version]](L, 1, "result of stm.copy")}))
	},
}})

func writeBytes(L *lua.LState) int {
	vm.CheckObject[stmWriter](L, 1, "stm writer").write(L, 2)
	return 0
}

func withdraw(L *lua.LState) int {
	vm.CheckObject[stmWriter](L, 1, "stm writer").latest.Store(nil)
	return 0
}

// readBytes takes (reader, decode, extra). It returns false, or true and what decode(msg, sz, extra) returns.
func readBytes(L *lua.LState) int {
	reader, decode, extra := vm.CheckObject[*stmReader](L, 1, "stm reader"), vm.CheckFunction(L, 2), vm.Arg(L, 3)
	latest := reader.latest.Load()
	if latest == nil || latest.number == reader.seen {
		return vm.Return(L, lua.LFalse)
	}
	reader.seen = latest.number
	L.SetTop(0)
	vm.Return(L, lua.LTrue, decode)
	pack.PushPair(L, latest.data, len(latest.data))
	L.Push(extra)
	vm.Call(L, 3, lua.MultRet)
	return L.GetTop()
}
