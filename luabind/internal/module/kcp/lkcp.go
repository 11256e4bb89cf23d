// Package kcp is lua-kcp's modules lkcp and lutil. KCP carries messages over datagrams, whole and in order.
//
// kcp-go cannot serve: it reads the system's clock, while lkcp's caller gives the time, which is often
// a count of frames. Given the same calls, a session sends the same datagrams as lua-kcp's.
package kcp

import (
	"encoding/binary"
	"math"
	"time"

	lua "github.com/yuin/gopher-lua"

	"luanet/luabind/internal/lua/codec"
	"luanet/luabind/internal/lua/stdlib"
	"luanet/luabind/internal/lua/vm"
)

const (
	className = "kcp_meta"
	// maxUnsent bounds the bytes kept for a peer that has gone quiet.
	maxUnsent = 64 << 20
)

// Library is lkcp.
var Library = &vm.Library{Name: "lkcp", Functions: vm.Functions{"lkcp_create": create}}

var class = vm.Class{Name: className, Methods: vm.Functions{
	"lkcp_send": send, "lkcp_recv": receive, "lkcp_input": input, "lkcp_update": update, "lkcp_flush": flush,
	"lkcp_check": check, "lkcp_wndsize": setWindows, "lkcp_nodelay": setPace,
}}

type link struct {
	session
	output lua.LValue
}

func (l *link) References(visit func(lua.LValue)) { visit(l.output) }
func (l *link) HeldBytes() int                    { return 320 + l.in.bytes + l.out.bytes + 8*cap(l.in.receipts) }

func create(L *lua.LState) int {
	conversation, output := uint32(vm.CheckInteger(L, 1)), vm.Arg(L, 2)
	if vm.Metafield(L, output, "__call") == lua.LNil {
		vm.CheckFunction(L, 2)
	}
	return vm.Return(L, class.New(L, &link{newSession(conversation), output}))
}

func checkLink(L *lua.LState) *link  { return vm.CheckObject[*link](L, 1, className) }
func checkTime(L *lua.LState) uint32 { return uint32(vm.CheckInteger(L, 2)) }

func send(L *lua.LState) int {
	const tooLarge = -2
	l, message := checkLink(L), vm.CheckString(L, 2)
	if l.out.bytes > maxUnsent {
		vm.Raise(L, "lkcp_send: the peer has yet to take more than %d bytes", maxUnsent)
	} else if !l.out.queue(message) {
		return vm.PushInteger(L, tooLarge)
	}
	return vm.PushInteger(L, 0)
}

func receive(L *lua.LState) int {
	message, size := checkLink(L).in.take()
	if size <= 0 {
		return vm.PushInteger(L, int64(size))
	}
	return vm.Return(L, vm.Integer(int64(size)), lua.LString(message))
}

func input(L *lua.LState) int {
	l, datagram := checkLink(L), codec.CheckBytes(L, 2)
	vm.Charge(L, len(datagram))
	return vm.PushInteger(L, int64(l.input(datagram)))
}

// deliver comes after the session's own work, so the output function may yield, raise or use the session.
func (l *link) deliver(L *lua.LState, datagrams [][]byte) int {
	for _, datagram := range datagrams {
		L.Push(l.output)
		vm.Call(L, codec.PushBytes(L, datagram), 0)
	}
	return 0
}

func update(L *lua.LState) int {
	l := checkLink(L)
	return l.deliver(L, l.update(checkTime(L)))
}

func flush(L *lua.LState) int {
	l := checkLink(L)
	return l.deliver(L, l.flush())
}

func check(L *lua.LState) int {
	return vm.PushInteger(L, int64(int32(checkLink(L).nextUpdate(checkTime(L)))))
}

// setWindows leaves a window as it is when given 0 or less.
func setWindows(L *lua.LState) int {
	l := checkLink(L)
	for i, window := range []*int{&l.out.window, &l.in.window} {
		if size := vm.CheckInteger(L, 2+i); size > 0 {
			*window = int(min(size, math.MaxUint16))
		}
	}
	return 0
}

// setPace leaves a setting as it is when given a negative number.
func setPace(L *lua.LState) int {
	l := checkLink(L)
	eager, interval, resend, ignore := vm.CheckInteger(L, 2), vm.CheckInteger(L, 3), vm.CheckInteger(L, 4), vm.CheckInteger(L, 5)
	if eager >= 0 {
		l.out.eager = eager > 0
	}
	if interval >= 0 {
		l.interval = uint32(min(max(interval, 10), 5000))
	}
	if resend >= 0 {
		l.out.resendAfter = int(min(resend, math.MaxUint16))
	}
	if ignore >= 0 {
		l.out.ignoreCongestion = ignore > 0
	}
	return vm.PushInteger(L, 0)
}

// Utilities is lutil.
var Utilities = &vm.Library{Name: "lutil", Functions: vm.Functions{
	"gettimeofday": func(L *lua.LState) int {
		return vm.PushInteger(L, vm.RuntimeOf(L).Host.Now().UnixMilli()&math.MaxInt32)
	},
	"isleep": func(L *lua.LState) int {
		stdlib.Sleep(L, time.Duration(uint32(vm.CheckInteger(L, 1)))*time.Millisecond)
		return 0
	},
	"netbytes2uint32": func(L *lua.LState) int {
		data := codec.CheckBytes(L, 1)
		if len(data) < 4 {
			vm.ArgError(L, 1, "4 bytes expected, got %d", len(data))
		}
		return vm.PushInteger(L, int64(binary.BigEndian.Uint32(data)))
	},
	"uint322netbytes": func(L *lua.LState) int {
		return codec.PushBytes(L, binary.BigEndian.AppendUint32(nil, uint32(vm.CheckInteger(L, 1))))
	},
}}
