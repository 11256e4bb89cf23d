package pb

import (
	"slices"
	"sync"

	lua "github.com/yuin/gopher-lua"

	"luanet/luabind/internal/host/pack"
	"luanet/luabind/internal/lua/vm"
)

// A Node lets the services of one node share the types that one of them loaded last.
type Node struct {
	mu     sync.Mutex
	sets   []string
	shared *registry // built from sets when first asked for
}

func (n *Node) publish(sets []string) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if !slices.Equal(n.sets, sets) {
		n.sets, n.shared = sets, nil
	}
}

// registry returns nil if nothing has been loaded.
func (n *Node) registry() *registry {
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.shared == nil && n.sets != nil {
		n.shared = &registry{}
		for _, set := range n.sets {
			_, _ = n.shared.load(set) // each has loaded before
		}
	}
	return n.shared
}

// pb.unsafe reads (msg, sz) pairs. Here it is as safe as the rest.
var unsafeLibrary = vm.Library{Name: "pb.unsafe", Functions: vm.Functions{
	"load":       func(L *lua.LState) int { return loadSet(L, checkPair(L, 1)) },
	"decode":     func(L *lua.LState) int { return decodeInto(L, checkPair(L, 2), 4) },
	"slice":      func(L *lua.LState) int { return vm.Return(L, newSlice(L, checkPair(L, 1))) },
	"touserdata": func(L *lua.LState) int { return pack.PushPair(L, checkData(L, 1), len(checkData(L, 1))) },
	"use":        use,
}}

// OpenUnsafe pushes pb.unsafe for a service of the node.
func (n *Node) OpenUnsafe(L *lua.LState) int {
	serviceOf(L).node = n
	return vm.Return(L, unsafeLibrary.New())
}

func checkPair(L *lua.LState, n int) string {
	if _, ok := vm.Arg(L, n).(*vm.Light); !ok {
		vm.TypeError(L, n, "userdata")
	}
	return pack.CheckBytes(L, n)
}

// use switches between the service's own types and the node's, and returns whether the node has any.
func use(L *lua.LState) int {
	s, shared := stateOf(L), serviceOf(L).node.registry()
	switch scope := vm.CheckString(L, 1); scope {
	case "global":
		s.shared = shared
	case "local":
		s.shared = nil
	default:
		vm.ArgError(L, 1, "invalid option '%s'", scope)
	}
	return vm.Return(L, lua.LBool(shared != nil))
}
