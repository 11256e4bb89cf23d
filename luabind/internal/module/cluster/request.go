package cluster

import (
	"fmt"

	lua "github.com/yuin/gopher-lua"

	"luanet/core/cluster"
	"luanet/luabind/internal/host"
	"luanet/luabind/internal/host/pack"
	"luanet/luabind/internal/lua/vm"
)

func checkAddress(L *lua.LState, n int) cluster.Address {
	name, isName := vm.Arg(L, n).(lua.LString)
	if !isName {
		if !vm.IsNumber(vm.Arg(L, n)) {
			vm.TypeError(L, n, "address or name")
		}
		return cluster.Address{Handle: checkHandle(L, n)}
	}
	if name == "" {
		vm.ArgError(L, n, "the name is empty")
	}
	return cluster.Address{Name: string(name)}
}

// packedRequest reads (node, address, values...).
func packedRequest(L *lua.LState) cluster.Request {
	return cluster.Request{Node: vm.CheckString(L, 1), To: checkAddress(L, 2), Payload: pack.EncodeForExport(L, vm.Args(L)[2:])}
}

// rawRequest reads (node, address, msg, sz). As on the wire, the address 0 asks for a name's handle.
func rawRequest(L *lua.LState) cluster.Request {
	r := cluster.Request{Node: vm.CheckString(L, 1), Payload: pack.CheckBytes(L, 3)}
	if number, isInteger := vm.AsInteger(vm.Arg(L, 2)); !isInteger || number != 0 {
		r.To = checkAddress(L, 2)
	}
	return r
}

func submit(L *lua.LState, r *cluster.Request) {
	if err := clusterOf(L).Submit(r); err != nil {
		vm.Raise(L, "cannot send to %v on node %q: %v", r.To, r.Node, err)
	}
}

// exchange names command if the call fails.
func exchange(L *lua.LState, r *cluster.Request, command lua.LValue) host.Reply {
	s := host.Of(L)
	r.Source, r.Via, r.Trace = s.Handle(), s.Handle(), s.TraceTag()
	return s.Call(L, command, func() string { return fmt.Sprintf("service %v on node %q", r.To, r.Node) }, func(session int32) {
		r.Session = session
		submit(L, r)
	})
}

func call(L *lua.LState) int {
	r := packedRequest(L)
	return host.Of(L).PushValues(L, exchange(L, &r, vm.Arg(L, 3)).Payload)
}

func rawCall(L *lua.LState) int {
	r := rawRequest(L)
	reply := exchange(L, &r, lua.LNil)
	return pack.PushPair(L, reply.Payload, reply.Size)
}

func query(L *lua.LState) int {
	r := cluster.Request{Node: vm.CheckString(L, 1)}
	name := lua.LString(vm.CheckString(L, 2))
	r.Payload = pack.EncodeForExport(L, []lua.LValue{name})
	return host.Of(L).PushValues(L, exchange(L, &r, name).Payload)
}

func send(L *lua.LState) int {
	r := packedRequest(L)
	submit(L, &r)
	return 0
}

func rawSend(L *lua.LState) int {
	r := rawRequest(L)
	submit(L, &r)
	return 0
}

func proxy(L *lua.LState) int {
	h, err := clusterOf(L).Proxy(vm.CheckString(L, 1), checkAddress(L, 2))
	if err != nil {
		vm.Raise(L, "%v", err)
	}
	return returnHandle(L, h)
}
