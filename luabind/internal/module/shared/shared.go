// Package shared holds data once per node, for all services to read.
//
// There is one mechanism: a writer builds an edition that never changes, and puts
// it in a slot with one atomic store. Readers take no lock, and Go's collector frees
// an edition that nobody reads. The modules differ only in when a reader moves on:
// sharetable when it asks (fixed.go), sharedata and datasheet between two messages
// (live.go), and stm at each read (stm.go).
package shared

import (
	"sync"
	"sync/atomic"

	lua "github.com/yuin/gopher-lua"

	"luanet/luabind/internal/host"
	"luanet/luabind/internal/lua/vm"
)

// A slot holds the latest edition of something.
type slot[T any] = atomic.Pointer[T]

// A shelf keeps values by name.
type shelf[T any] struct{ byName sync.Map }

func (s *shelf[T]) get(name string) *T {
	found, _ := s.byName.Load(name)
	value, _ := found.(*T)
	return value
}

// A store is a node's shared data. Each module has names of its own.
type store struct {
	tables       shelf[fixedEdition]
	data, sheets shelf[document]
}

func storeOf(L *lua.LState) *store { return host.Shared[store](host.Of(L).Node(), nil) }

// A place is where a table stands in shared data. It is what leads from one edition to the next.
type place struct {
	parent *place // nil at the root
	key    lua.LValue
}

// keys returns the path from the root.
func (p *place) keys() []lua.LValue {
	depth := 0
	for at := p; at.parent != nil; at = at.parent {
		depth++
	}
	keys := make([]lua.LValue, depth)
	for at := p; at.parent != nil; at = at.parent {
		depth--
		keys[depth] = at.key
	}
	return keys
}

// String gives the root's name and the path, joined by dots.
func (p *place) String() string {
	const shown = 16
	root := p
	for root.parent != nil {
		root = root.parent
	}
	text := root.key.String()
	for i, key := range p.keys() {
		if i == shown {
			return text + "..."
		}
		name, ok := vm.ToString(key)
		if !ok {
			name = key.String()
		}
		text += "." + name
	}
	return text
}
