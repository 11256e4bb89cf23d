package socket

import (
	"strings"

	lua "github.com/yuin/gopher-lua"

	"luanet/luabind/internal/host/pack"
	"luanet/luabind/internal/lua/vm"
)

// A buffer holds input that has not been read. Input that is read before more comes is never joined.
type buffer struct {
	text string
	// joined holds text once it is made of several pieces. Its bytes are never written twice.
	joined []byte
	// backing is the size of the memory that text keeps alive.
	backing int
	// No separator starts in text before searched.
	separator string
	searched  int
}

func (b *buffer) size() int { return len(b.text) }

func (b *buffer) push(piece string) {
	if b.text == "" {
		b.text, b.backing = piece, len(piece)
		return
	}
	if b.joined == nil {
		b.joined = append(make([]byte, 0, len(b.text)+len(piece)), b.text...)
	}
	b.joined = append(b.joined, piece...)
	b.text, b.backing = vm.Bytes(b.joined), max(b.backing, cap(b.joined))
}

// take returns the first size bytes, and also drops the skipped ones after them.
func (b *buffer) take(size, skipped int) string {
	taken, used := b.text[:size], size+skipped
	if 2*size < b.backing {
		taken = strings.Clone(taken) // or a short line would keep a long read alive
	}
	if used == len(b.text) {
		*b = buffer{}
		return taken
	}
	if b.text, b.searched = b.text[used:], 0; b.joined != nil {
		b.joined = b.joined[used:]
	}
	return taken
}

func (b *buffer) takeAll() string { return b.take(b.size(), 0) }

// find returns the length of the first line, or -1. It looks at no byte twice while a long line arrives.
func (b *buffer) find(separator string) int {
	if separator != b.separator {
		b.separator, b.searched = separator, 0
	}
	at := strings.Index(b.text[b.searched:], separator)
	if at < 0 {
		b.searched = max(0, len(b.text)-len(separator)+1)
		return -1
	}
	b.searched += at
	return b.searched
}

func pushText(L *lua.LState, text string) int {
	vm.Charge(L, len(text))
	L.Push(lua.LString(text))
	return 1
}

// The rest is the buffer as socketdriver shows it. Argument 2 is a pool that only skynet's C code needs.

var bufferClass = vm.Class{Name: "socket.buffer"}

func newBuffer(L *lua.LState) int { return vm.Return(L, bufferClass.New(L, &buffer{})) }

func checkBuffer(L *lua.LState) *buffer { return vm.CheckObject[*buffer](L, 1, bufferClass.Name) }

func bufferPush(L *lua.LState) int {
	b := checkBuffer(L)
	b.push(pack.CheckBytes(L, 3))
	return vm.PushInteger(L, int64(b.size()))
}

func bufferPop(L *lua.LState) int {
	b := checkBuffer(L)
	if size := vm.CheckInteger(L, 3); size > 0 && size <= int64(b.size()) {
		pushText(L, b.take(int(size), 0))
	} else {
		L.Push(lua.LNil)
	}
	return 1 + vm.PushInteger(L, int64(b.size()))
}

func bufferReadAll(L *lua.LState) int { return pushText(L, checkBuffer(L).takeAll()) }

func bufferClear(L *lua.LState) int {
	if vm.Arg(L, 1) != lua.LNil {
		*checkBuffer(L) = buffer{}
	}
	return 0
}

// bufferReadLine only says whether there is a line, unless it is given a pool.
func bufferReadLine(L *lua.LState) int {
	b, separator := checkBuffer(L), vm.CheckString(L, 3)
	length := b.find(separator)
	if length < 0 || b.size() == 0 {
		return 0
	}
	if vm.Arg(L, 2).Type() != lua.LTTable {
		return vm.Return(L, lua.LTrue)
	}
	return pushText(L, b.take(length, len(separator)))
}
