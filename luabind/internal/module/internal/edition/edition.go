// Package edition has what the modules of shared data have in common. They hold data once per node, for all services to read.
//
// There is one mechanism: a writer builds an edition that never changes, and puts
// it in a slot with one atomic store. Readers take no lock, and Go's collector frees
// an edition that nobody reads. The modules differ only in when a reader moves on:
// sharetable when it asks, sharedata and datasheet between two messages,
// and stm at each read.
package edition

import (
	"sync"

	lua "github.com/yuin/gopher-lua"

	"luanet/luabind/internal/lua/vm"
)

// A Shelf keeps values by name.
type Shelf[T any] struct{ sync.Map }

// Get returns nil for a name that has no value.
func (s *Shelf[T]) Get(name string) *T {
	found, _ := s.Load(name)
	value, _ := found.(*T)
	return value
}

// A Place is where a table stands in shared data. It is what leads from one edition to the next.
type Place struct {
	Parent *Place // nil at the root
	Key    lua.LValue
}

// Keys returns the path from the root.
func (p *Place) Keys() []lua.LValue {
	depth := 0
	for at := p; at.Parent != nil; at = at.Parent {
		depth++
	}
	keys := make([]lua.LValue, depth)
	for at := p; at.Parent != nil; at = at.Parent {
		depth--
		keys[depth] = at.Key
	}
	return keys
}

// String gives the root's name and the path, joined by dots.
func (p *Place) String() string {
	const shown = 16
	root := p
	for root.Parent != nil {
		root = root.Parent
	}
	text := root.Key.String()
	for i, key := range p.Keys() {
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
