package cluster

import (
	"context"

	lua "github.com/yuin/gopher-lua"

	"luanet/core"
	"luanet/core/cluster"
	"luanet/luabind/internal/host"
	"luanet/luabind/internal/lua/vm"
)

// findHarbor makes no cluster, since every node asks as it boots.
func findHarbor(L *lua.LState) *cluster.Harbor {
	if c := clusters.Existing(host.Of(L).Node()); c != nil {
		return c.Harbor()
	}
	return nil
}

func hasHarbors(L *lua.LState) int { return vm.Return(L, lua.LBool(findHarbor(L) != nil)) }

func harborOf(L *lua.LState) *cluster.Harbor {
	harbor := findHarbor(L)
	if harbor == nil {
		vm.Raise(L, "this node has no harbor id, or no cluster.etcd")
	}
	return harbor
}

func checkHarborID(L *lua.LState, n int) uint8 {
	id := vm.CheckInteger(L, n)
	if id < 1 || id > 255 {
		vm.ArgError(L, n, "a harbor id is from 1 to 255, not %d", id)
	}
	return uint8(id)
}

// claim takes (name, handle, standby). A standby expects the name to be taken, so that is not logged.
func claim(L *lua.LState) int {
	harborOf(L).Claim(vm.CheckString(L, 1), checkHandle(L, 2), lua.LVAsBool(vm.Arg(L, 3)))
	return 0
}

// awaitIdle suspends the task until wait returns. What it waits for may never happen, so an
// orderly stop does not wait with it. wait may only fail because the service has ended.
func awaitIdle(L *lua.LState, wait func(context.Context) error) int {
	vm.CheckSuspend(L)
	s, token := host.Of(L), &vm.Light{}
	ctx := s.Context()
	go func() {
		if wait(ctx) == nil {
			s.Post(func(s *host.Service) { s.Wakeup(token) })
		}
	}()
	s.WaitIdle(L, token)
	return 0
}

func awaitName(L *lua.LState) int {
	harbor, name := harborOf(L), vm.CheckString(L, 1)
	var owner core.Handle
	awaitIdle(L, func(ctx context.Context) (err error) {
		owner, err = harbor.AwaitName(ctx, name)
		return err
	})
	return returnHandle(L, owner)
}

func awaitUp(L *lua.LState) int {
	harbor, id := harborOf(L), checkHarborID(L, 1)
	return awaitIdle(L, func(ctx context.Context) error { return harbor.AwaitUp(ctx, id) })
}

func awaitDown(L *lua.LState) int {
	harbor, id := harborOf(L), checkHarborID(L, 1)
	return awaitIdle(L, func(ctx context.Context) error { return harbor.AwaitDown(ctx, id) })
}

func awaitEtcdLost(L *lua.LState) int {
	lost := harborOf(L).EtcdLost()
	return awaitIdle(L, func(ctx context.Context) error {
		select {
		case <-lost:
			return nil
		case <-ctx.Done():
			return ctx.Err()
		}
	})
}
