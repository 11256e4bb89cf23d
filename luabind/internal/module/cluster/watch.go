package cluster

import (
	lua "github.com/yuin/gopher-lua"

	"luanet/core/cluster"
	"luanet/luabind/internal/host"
	"luanet/luabind/internal/lua/vm"
)

type nodeWatch struct {
	callback lua.LValue
	cancel   func()
}

// watch(callback) returns a number for unwatch.
func watch(L *lua.LState) int {
	s, c, callback := host.Of(L), clientOf(L), vm.CheckFunction(L, 1)
	if c.watches == nil {
		c.watches = map[int64]nodeWatch{}
	}
	c.lastWatch++
	id := c.lastWatch
	c.watches[id] = nodeWatch{callback, c.node.Watch(func(event cluster.Event) {
		s.Post(func(s *host.Service) { c.tell(s, id, event) })
	})}
	return vm.PushInteger(L, id)
}

func (c *client) tell(s *host.Service, id int64, event cluster.Event) {
	kind := "leave"
	if event.Joined {
		kind = "join"
	}
	if w, active := c.watches[id]; active {
		s.Fork(w.callback, lua.LString(kind), lua.LString(event.Node), lua.LString(event.Address))
	}
}

func unwatch(L *lua.LState) int {
	c, id := clientOf(L), vm.CheckInteger(L, 1)
	w, active := c.watches[id]
	if active {
		w.cancel()
		delete(c.watches, id)
	}
	return vm.Return(L, lua.LBool(active))
}

// References shows the callbacks to the sweep.
func (c *client) References(visit func(lua.LValue)) {
	for _, w := range c.watches {
		visit(w.callback)
	}
}

// Close ends the watches with their service.
func (c *client) Close() error {
	for _, w := range c.watches {
		w.cancel()
	}
	return nil
}
