package cluster

import (
	lua "github.com/yuin/gopher-lua"

	"luanet/core"
	"luanet/luabind/internal/host"
	"luanet/luabind/internal/lua/vm"
)

var library = &vm.Library{Name: "cluster", Functions: vm.Functions{
	"call": call, "send": send, "rawcall": rawCall, "rawsend": rawSend, "query": query, "proxy": proxy,
	"listen": listen, "reload": reload, "seeded": seeded, "register": register, "unregister": unregister, "registered": registered,
	"name": name, "nodes": nodes, "watch": watch, "unwatch": unwatch,
	"has_harbors": hasHarbors, "claim": claim, "await_name": awaitName,
	"await_up": awaitUp, "await_down": awaitDown, "await_etcd_lost": awaitEtcdLost,
}}

// Open opens cluster.core.
func Open(L *lua.LState) int { return vm.Return(L, library.New()) }

// A client is what one service keeps of the cluster.
type client struct {
	node *node
	// watches has the function and the cancellation of each luanet.on_node, by its number.
	watches   map[int64]nodeWatch
	lastWatch int64
}

func clientOf(L *lua.LState) *client {
	c := vm.Local[client](vm.RuntimeOf(L))
	if c.node == nil {
		c.node = clusters.Of(host.Of(L).Node())
	}
	return c
}

func clusterOf(L *lua.LState) *node { return clientOf(L).node }

func checkHandle(L *lua.LState, n int) core.Handle {
	number := vm.CheckInteger(L, n)
	if number <= 0 || int64(core.Handle(number)) != number {
		vm.ArgError(L, n, "%d is not the address of a service", number)
	}
	return core.Handle(number)
}

func returnHandle(L *lua.LState, h core.Handle) int {
	if h == 0 {
		return vm.Return(L, lua.LNil)
	}
	return vm.PushInteger(L, int64(h))
}
