package socket

import (
	"cmp"
	"context"
	"encoding/binary"
	"math"
	"net"
	"net/netip"
	"slices"
	"strconv"
	"strings"

	lua "github.com/yuin/gopher-lua"

	"luanet/luabind/internal/lua/vm"
)

// checkHostPort reads a host at argument n and a port after it, or one "host:port" string.
func checkHostPort(L *lua.LState, n int) (string, uint16) {
	name := vm.CheckString(L, n)
	if vm.Arg(L, n+1) != lua.LNil {
		port := vm.CheckInteger(L, n+1)
		if port < 0 || port > math.MaxUint16 {
			vm.Raise(L, "Invalid port %d: it must be from 0 to 65535", port)
		}
		return strings.Trim(name, "[]"), uint16(port)
	}
	hostPart, portPart, err := net.SplitHostPort(strings.TrimSpace(name))
	port, badPort := strconv.ParseUint(portPart, 10, 16)
	if err != nil || badPort != nil {
		vm.Raise(L, "Invalid address %s. Give a port too, or write host:port", name)
	}
	return hostPart, uint16(port)
}

// lookUp returns a host's addresses, IPv4 first. As in skynet, the service handles nothing else meanwhile.
func lookUp(L *lua.LState, name string) (found []netip.Addr, err error) {
	if address, err := netip.ParseAddr(name); err == nil {
		return []netip.Addr{address.Unmap()}, nil
	}
	vm.Blocking(L, func(ctx context.Context) { found, err = net.DefaultResolver.LookupNetIP(ctx, "ip", name) })
	for i := range found {
		found[i] = found[i].Unmap()
	}
	slices.SortStableFunc(found, func(a, b netip.Addr) int { return a.BitLen() - b.BitLen() })
	return found, err
}

// checkAddress is checkHostPort with the name looked up. An empty name is every IPv4 address.
func checkAddress(L *lua.LState, n int, failure string) netip.AddrPort {
	name, port := checkHostPort(L, n)
	found, err := lookUp(L, cmp.Or(name, "0.0.0.0"))
	if err != nil {
		vm.Raise(L, "%s: %v", failure, err)
	}
	return netip.AddrPortFrom(found[0], port)
}

func resolve(L *lua.LState) int {
	found, err := lookUp(L, vm.CheckString(L, 1))
	if err != nil {
		vm.Raise(L, "%v", err)
	}
	list := vm.NewTable(len(found), 0)
	for _, address := range found {
		vm.Append(list, lua.LString(address.String()))
	}
	return vm.Return(L, list)
}

// A UDP sender is a string in skynet's layout: a family byte, a big-endian port and the address.
const familyUDP4, familyUDP6, senderHead = 1, 2, 3

func senderValue(from netip.AddrPort) lua.LValue {
	family := byte(familyUDP6)
	if from.Addr().Is4() {
		family = familyUDP4
	}
	return lua.LString(append(binary.BigEndian.AppendUint16([]byte{family}, from.Port()), from.Addr().AsSlice()...))
}

func checkSender(L *lua.LState, n int) netip.AddrPort {
	sender := []byte(vm.CheckString(L, n))
	address, ok := netip.AddrFromSlice(sender[min(senderHead, len(sender)):])
	if !ok {
		vm.Raise(L, "Invalid udp address: it must be one that a UDP callback was given")
	}
	return netip.AddrPortFrom(address, binary.BigEndian.Uint16(sender[1:]))
}

func udpAddress(L *lua.LState) int {
	sender := checkSender(L, 1)
	return vm.Return(L, lua.LString(sender.Addr().String()), vm.Integer(int64(sender.Port())))
}
