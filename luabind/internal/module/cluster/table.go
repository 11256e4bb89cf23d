package cluster

import (
	"log/slog"
	"maps"
	"slices"

	lua "github.com/yuin/gopher-lua"

	"luanet/core/cluster"
	"luanet/luabind/internal/host"
	"luanet/luabind/internal/lua/vm"
)

// What a node knows of the others, and what it offers them.

// listen(address, max_links) returns the IP address and the port.
func listen(L *lua.LState) int {
	address, maxLinks := vm.CheckString(L, 1), vm.Opt(L, 2, vm.CheckInteger, 0)
	if err := cluster.CheckAddress(address); err != nil {
		vm.Raise(L, "Listen error: %v", err)
	}
	if maxLinks < 0 {
		vm.ArgError(L, 2, "the limit on links is negative")
	}
	bound, err := clusterOf(L).Listen(address, int(maxLinks))
	if err != nil {
		vm.Raise(L, "Listen error: %v", err)
	}
	return vm.Return(L, lua.LString(bound.IP.String()), vm.Integer(int64(bound.Port)))
}

// reload(addresses, nowaiting, is_seed) returns a reason if it fails. Only the node's first seed is applied.
func reload(L *lua.LState) int {
	c, addresses := clusterOf(L), map[string]string{}
	vm.ForEach(vm.CheckTable(L, 1), func(name, address lua.LValue) { addresses[name.String()] = address.String() })
	isSeed := lua.LVAsBool(vm.Arg(L, 3))
	c.mu.Lock()
	defer c.mu.Unlock()
	if isSeed && c.seeded {
		return 0
	}
	if err := c.Reload(addresses); err != nil {
		return vm.Return(L, lua.LString(err.Error()))
	}
	if noWaiting := vm.Arg(L, 2); noWaiting != lua.LNil {
		c.SetNoWaiting(lua.LVAsBool(noWaiting))
	}
	c.seeded = c.seeded || isSeed
	return 0
}

func seeded(L *lua.LState) int {
	c := clusterOf(L)
	c.mu.Lock()
	defer c.mu.Unlock()
	return vm.Return(L, lua.LBool(c.seeded))
}

func register(L *lua.LState) int {
	s, name := host.Of(L), vm.CheckString(L, 1)
	h := vm.Opt(L, 2, checkHandle, s.Handle())
	if name == "" || len("@"+name) > cluster.MaxName {
		vm.ArgError(L, 1, "a name has 1 to %d bytes, not %d", cluster.MaxName-1, len(name))
	}
	if err := clusterOf(L).Register(name, h); err != nil {
		vm.Raise(L, "%v", err)
	}
	s.Logf(slog.LevelInfo, "Register [%s] %v", name, h)
	return 0
}

func unregister(L *lua.LState) int {
	name := vm.CheckString(L, 1)
	if h := clusterOf(L).Unregister(name); h != 0 {
		host.Of(L).Logf(slog.LevelInfo, "Unregister [%s] %v", name, h)
	}
	return 0
}

func registered(L *lua.LState) int {
	return returnHandle(L, clusterOf(L).Registered(vm.CheckString(L, 1)))
}

func name(L *lua.LState) int {
	if name := clusterOf(L).name; name != "" {
		return vm.Return(L, lua.LString(name))
	}
	return vm.Return(L, lua.LNil)
}

func nodes(L *lua.LState) int {
	addresses := clusterOf(L).Nodes()
	list := vm.NewTable(0, len(addresses))
	for _, name := range slices.Sorted(maps.Keys(addresses)) {
		vm.SetString(list, name, lua.LString(addresses[name]))
	}
	return vm.Return(L, list)
}
