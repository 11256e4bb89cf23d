// Package stm is skynet.stm: bytes that one service writes and others read.
package stm

import (
	"sync/atomic"

	lua "github.com/yuin/gopher-lua"

	"luanet/luabind/internal/host"
	"luanet/luabind/internal/host/pack"
	"luanet/luabind/internal/lua/vm"
)

type stmWriter struct{ latest *atomic.Pointer[string] }

type stmReader struct {
	latest *atomic.Pointer[string]
	seen   *string
}

var (
	writerClass = &vm.Class{Name: "stm.writer", Metamethods: vm.Functions{"__call": writeBytes, "__gc": withdraw}}
	readerClass = &vm.Class{Name: "stm.reader", Metamethods: vm.Functions{"__call": readBytes}}
)

// Open pushes skynet.stm.
var Open = host.Opener(&vm.Library{Name: "stm", Functions: vm.Functions{
	"new": func(L *lua.LState) int {
		writer, data := stmWriter{&atomic.Pointer[string]{}}, pack.CheckBytes(L, 1)
		writer.latest.Store(&data)
		return vm.Return(L, writerClass.New(L, writer))
	},
	"copy": func(L *lua.LState) int {
		return vm.Return(L, &vm.Light{Value: vm.CheckObject[stmWriter](L, 1, "stm writer").latest})
	},
	"newcopy": func(L *lua.LState) int {
		return vm.Return(L, readerClass.New(L, &stmReader{latest: vm.CheckObject[*atomic.Pointer[string]](L, 1, "result of stm.copy")}))
	},
}})

func writeBytes(L *lua.LState) int {
	writer, data := vm.CheckObject[stmWriter](L, 1, "stm writer"), pack.CheckBytes(L, 2)
	writer.latest.Store(&data)
	return 0
}

func withdraw(L *lua.LState) int {
	vm.CheckObject[stmWriter](L, 1, "stm writer").latest.Store(nil)
	return 0
}

// readBytes takes (reader, decode, extra). It returns false, or true and what decode(msg, sz, extra) returns.
func readBytes(L *lua.LState) int {
	reader, decode, extra := vm.CheckObject[*stmReader](L, 1, "stm reader"), vm.CheckFunction(L, 2), vm.Arg(L, 3)
	data := reader.latest.Load()
	if data == nil || data == reader.seen {
		return vm.Return(L, lua.LFalse)
	}
	reader.seen = data
	L.SetTop(0)
	vm.Return(L, lua.LTrue, decode)
	pack.PushPair(L, *data, len(*data))
	L.Push(extra)
	vm.Call(L, 3, lua.MultRet)
	return L.GetTop()
}
