package socket

import (
	"net/netip"
	"os"
	"strings"

	lua "github.com/yuin/gopher-lua"

	"luanet/core"
	"luanet/core/socket"
	"luanet/luabind/internal/host/pack"
	"luanet/luabind/internal/lua/vm"
)

// Driver is skynet.socketdriver.
var Driver = &vm.Library{Name: "socketdriver", Functions: vm.Functions{
	"connect": returnsID(connect), "listen": returnsID(listen), "bind": returnsID(bind), "start": start,
	"close": onID((*socket.Table).Close), "shutdown": onID((*socket.Table).Shutdown),
	"pause": onID((*socket.Table).Pause), "nodelay": onID((*socket.Table).NoDelay),
	"send": send, "lsend": sendLow, "unpack": unpackEvent, "header": header, "info": info, "resolve": resolve,

	"udp": returnsID(openUDP), "udp_listen": returnsID(listenUDP), "udp_dial": returnsID(dialUDP),
	"udp_connect": connectUDP, "udp_send": sendTo, "udp_address": udpAddress,

	"buffer": newBuffer, "push": bufferPush, "pop": bufferPop, "readall": bufferReadAll,
	"readline": bufferReadLine, "clear": bufferClear, "str2p": toMessage, "drop": func(*lua.LState) int { return 0 },
}}

// returnsID makes a Lua function of one that opens a socket.
func returnsID(open func(*lua.LState, *owner) socket.ID) lua.LGFunction {
	return func(L *lua.LState) int {
		o := ownerOf(L)
		id := open(L, o)
		o.own(id)
		return vm.Return(L, idValue(L, id))
	}
}

func onID(act func(*socket.Table, socket.ID)) lua.LGFunction {
	return func(L *lua.LState) int {
		act(ownerOf(L).table, checkID(L, 1))
		return 0
	}
}

func connect(L *lua.LState, o *owner) socket.ID {
	name, port := checkHostPort(L, 1)
	if port == 0 {
		vm.Raise(L, "Invalid port 0")
	}
	id, err := o.table.Connect(o.service.Handle(), name, port)
	if err != nil {
		vm.Raise(L, "connect to %s:%d failed: %v", name, port, err)
	}
	return id
}

// listen ignores skynet's backlog argument: Go asks for the most that the system allows.
func listen(L *lua.LState, o *owner) socket.ID {
	address := checkAddress(L, 1, "Listen error")
	id, err := o.table.Listen(o.service.Handle(), address)
	if err != nil {
		vm.Raise(L, "Listen error: %s: %v", address, err)
	}
	return id
}

func bind(L *lua.LState, o *owner) socket.ID {
	files, descriptor := []*os.File{os.Stdin, os.Stdout, os.Stderr}, vm.CheckInteger(L, 1)
	if descriptor < 0 || descriptor >= int64(len(files)) {
		vm.ArgError(L, 1, "only descriptors 0, 1 and 2 can be bound, not %d", descriptor)
	}
	id, err := o.table.Bind(o.service.Handle(), files[descriptor])
	if err != nil {
		vm.Raise(L, "bind failed: %v", err)
	}
	return id
}

func start(L *lua.LState) int {
	o, id := ownerOf(L), checkID(L, 1)
	o.table.Start(o.service.Handle(), id)
	o.own(id)
	return 0
}

// checkData reads what a write takes at argument n: a string, a list of strings, or (msg, sz).
func checkData(L *lua.LState, n int) string {
	switch data := vm.Arg(L, n).(type) {
	case lua.LString:
		return string(data)
	case *vm.Light:
		return pack.CheckBytes(L, n)
	case *lua.LTable:
		var joined strings.Builder
		for i := int64(1); ; i++ {
			item := vm.Index(L, data, vm.BoxInteger(L, i))
			piece, ok := vm.ToString(item)
			switch {
			case item == lua.LNil:
				return joined.String()
			case !ok:
				vm.Raise(L, "Invalid strings table: item %d is a %s", i, vm.TypeName(item))
			case joined.Len()+len(piece) > vm.MaxString:
				vm.Raise(L, "Invalid strings table: it holds more than %d bytes", vm.MaxString)
			}
			joined.WriteString(piece)
		}
	}
	return vm.CheckString(L, n)
}

func send(L *lua.LState) int {
	return vm.Return(L, lua.LBool(ownerOf(L).table.Write(checkID(L, 1), checkData(L, 2))))
}

func sendLow(L *lua.LState) int {
	return vm.Return(L, lua.LBool(ownerOf(L).table.WriteLow(checkID(L, 1), checkData(L, 2))))
}

func unpackEvent(L *lua.LState) int {
	event := checkEvent(L, 1)
	vm.Return(L, vm.BoxInteger(L, int64(event.Kind)), idValue(L, event.ID), vm.BoxInteger(L, int64(event.N)))
	switch event.Kind {
	case socket.Data:
		return 3 + vm.Return(L, &vm.Light{Value: event.Text})
	case socket.Datagram:
		return 3 + vm.Return(L, &vm.Light{Value: event.Text}, senderValue(event.From))
	}
	return 3 + vm.Return(L, lua.LString(event.Text))
}

func toMessage(L *lua.LState) int {
	text := vm.CheckString(L, 1)
	return pack.PushPair(L, text, len(text))
}

// header reads one to four bytes as a big-endian number.
func header(L *lua.LState) int {
	text, size := vm.CheckString(L, 1), int64(0)
	if len(text) < 1 || len(text) > 4 {
		vm.Raise(L, "Invalid read: a header has 1 to 4 bytes, not %d", len(text))
	}
	for _, digit := range []byte(text) {
		size = size<<8 | int64(digit)
	}
	return vm.PushInteger(L, size)
}

func info(L *lua.LState) int {
	list := vm.NewTable(0, 0)
	for _, s := range ownerOf(L).table.List() {
		entry := vm.NewTable(0, 0)
		count := func(key string, n int64) { vm.SetString(entry, key, vm.Integer(n)) }
		count("id", int64(s.ID))
		count("address", int64(s.Owner))
		count("rtime", int64(s.LastRead/core.Tick))
		vm.SetString(entry, "type", lua.LString(s.Type))
		if s.Type == "LISTEN" {
			count("accept", int64(s.Read))
			vm.SetString(entry, "sock", lua.LString(s.Address))
		} else {
			count("read", int64(s.Read))
			count("write", int64(s.Written))
			count("wbuffer", int64(s.Queued))
			count("wtime", int64(s.LastWrite/core.Tick))
			vm.SetString(entry, "reading", lua.LBool(s.Reading))
			vm.SetString(entry, "writing", lua.LBool(s.Queued > 0))
			if s.Address != "" {
				vm.SetString(entry, "peer", lua.LString(s.Address))
			}
		}
		vm.Append(list, entry)
	}
	return vm.Return(L, list)
}

func (o *owner) bindUDP(L *lua.LState, address netip.AddrPort, failure string) socket.ID {
	id, err := o.table.ListenUDP(o.service.Handle(), address)
	if err != nil {
		vm.Raise(L, "%s: %s: %v", failure, address, err)
	}
	return id
}

func openUDP(L *lua.LState, o *owner) socket.ID {
	const failure = "udp init failed"
	if vm.Arg(L, 1) == lua.LNil {
		return o.bindUDP(L, netip.AddrPortFrom(netip.IPv4Unspecified(), 0), failure)
	}
	return o.bindUDP(L, checkAddress(L, 1, failure), failure)
}

func listenUDP(L *lua.LState, o *owner) socket.ID {
	const failure = "udp listen host failed"
	return o.bindUDP(L, checkAddress(L, 1, failure), failure)
}

func dialUDP(L *lua.LState, o *owner) socket.ID {
	const failure = "udp dial host failed"
	peer, local := checkAddress(L, 1, failure), netip.IPv6Unspecified()
	if peer.Addr().Is4() {
		local = netip.IPv4Unspecified()
	}
	id := o.bindUDP(L, netip.AddrPortFrom(local, 0), failure)
	o.table.SetPeer(id, peer)
	return id
}

func connectUDP(L *lua.LState) int {
	if id := checkID(L, 1); !ownerOf(L).table.SetPeer(id, checkAddress(L, 2, "udp connect failed")) {
		vm.Raise(L, "udp connect failed: %d is no UDP socket", id)
	}
	return 0
}

func sendTo(L *lua.LState) int {
	return vm.Return(L, lua.LBool(ownerOf(L).table.WriteTo(checkID(L, 1), checkSender(L, 2), checkData(L, 3))))
}
