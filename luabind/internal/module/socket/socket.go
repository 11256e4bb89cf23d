package socket

import (
	lua "github.com/yuin/gopher-lua"

	"luanet/core"
	"luanet/core/socket"
	"luanet/luabind/internal/lua/vm"
)

// Socket is the part of skynet.socket that is written in Go. lualib/skynet/socket.lua adds the callbacks.
var Socket = &vm.Library{Name: "socket", Functions: vm.Functions{
	"read": read, "readline": readLine, "readall": readAll, "block": block,
	"write": send, "lwrite": sendLow, "header": header, "sendto": sendTo, "udp_address": udpAddress,
	"pause": pause, "limit": limit, "shutdown": shutdown, "close_fd": closeOther,
	"invalid": invalid, "disconnected": disconnected, "netstat": info, "resolve": resolve,

	"_intercept": interceptEvents, "_unpack": unpackEvent, "_close": closeHeld, "_abandon": abandon, "_expect": expect,
	"_kinds": callbackKinds, "_start": startHeld, "_opened": opened, "_udp_connect": connectHeldUDP, "_unread": unread, "_failure": failure,
	"_connect": holds(connect, stream{}), "_bind": holds(bind, stream{}), "_listen": holds(listen, stream{serves: true}),
	"_udp": holds(openUDP, udpStream), "_udp_listen": holds(listenUDP, udpStream), "_udp_dial": holds(dialUDP, udpStream),
}}

var udpStream = stream{phase: open, serves: true}

func interceptEvents(L *lua.LState) int {
	o := ownerOf(L)
	o.service.Intercept(core.TypeSocket, o.intercept)
	return 0
}

// callbackKinds returns the numbers of the events that Lua may have a callback for.
func callbackKinds(L *lua.LState) int {
	for _, kind := range [...]socket.Kind{socket.Closed, socket.Accepted, socket.Datagram, socket.Backlog} {
		L.Push(vm.Integer(int64(kind)))
	}
	return 4
}

func (o *owner) hold(id socket.ID, st stream) {
	if o.streams == nil {
		o.streams = map[socket.ID]*stream{}
	}
	st.id, st.limit = id, vm.MaxString
	o.streams[id] = &st
}

// holds makes a Lua function of one that opens a socket, which then is held as a copy of pattern.
func holds(open func(*lua.LState, *owner) socket.ID, pattern stream) lua.LGFunction {
	return returnsID(func(L *lua.LState, o *owner) socket.ID {
		id := open(L, o)
		o.hold(id, pattern)
		return id
	})
}

// startHeld(id, serves) asks for the id. opened gives the answer.
func startHeld(L *lua.LState) int {
	o, id := ownerOf(L), checkID(L, 1)
	if st := o.streams[id]; st != nil && !st.serves {
		vm.Raise(L, "socket is not closed: this service has already started socket %d", id)
	}
	o.hold(id, stream{serves: lua.LVAsBool(vm.Arg(L, 2))})
	return start(L)
}

func connectHeldUDP(L *lua.LState) int {
	connectUDP(L)
	if o, st := held(L); st == nil {
		o.hold(checkID(L, 1), udpStream)
	}
	return 0
}

// opened(id) waits for the answer to a connect, listen or start. It returns true, an address and a port, or false and a reason.
func opened(L *lua.LState) int {
	o, st := checkHeld(L)
	for st.phase == opening {
		st.want = untilTheEnd
		o.suspend(L, st, &st.reader)
	}
	answer := st.answer
	st.answer = nil
	if answer != nil && answer.Kind == socket.Opened {
		return vm.Return(L, lua.LTrue, lua.LString(answer.Text), vm.Integer(int64(answer.N)))
	}
	o.forget(st)
	if answer == nil {
		return vm.Return(L, lua.LFalse, lua.LString("socket closed"))
	}
	return vm.Return(L, lua.LFalse, lua.LString(answer.Text))
}

// held returns the stream that argument 1 names, or nil.
func held(L *lua.LState) (*owner, *stream) {
	o := ownerOf(L)
	if id, ok := vm.ToInteger(vm.Arg(L, 1)); ok && id == int64(socket.ID(id)) {
		return o, o.streams[socket.ID(id)]
	}
	return o, nil
}

func checkHeld(L *lua.LState) (*owner, *stream) {
	o, st := held(L)
	if st == nil {
		vm.Raise(L, "assertion failed! Socket %s is closed, or this service has not started it", vm.Display(L, vm.Arg(L, 1)))
	}
	return o, st
}

// pushRest is the result of a read that the end of the stream cut short.
func pushRest(L *lua.LState, st *stream) int {
	L.Push(lua.LFalse)
	return 1 + pushText(L, st.input.takeAll())
}

func read(L *lua.LState) int {
	o, st := checkHeld(L)
	if vm.Arg(L, 2) == lua.LNil {
		if !o.await(L, st, want{size: 1}) {
			return pushRest(L, st)
		}
		return pushText(L, st.input.takeAll())
	}
	size := vm.CheckInteger(L, 2)
	if size < 0 || size > vm.MaxString {
		vm.ArgError(L, 2, "size %d is outside 0 to %d", size, vm.MaxString)
	}
	if !o.await(L, st, want{size: int(size)}) {
		return pushRest(L, st)
	}
	return pushText(L, st.input.take(int(size), 0))
}

func readLine(L *lua.LState) int {
	o, st := checkHeld(L)
	separator := vm.Opt(L, 2, vm.CheckString, "\n")
	if separator == "" {
		vm.ArgError(L, 2, "the separator is empty")
	}
	if !o.await(L, st, want{separator: separator}) {
		return pushRest(L, st)
	}
	return pushText(L, st.input.take(st.input.find(separator), len(separator)))
}

func readAll(L *lua.LState) int {
	o, st := checkHeld(L)
	if st.phase == ended && st.input.size() == 0 {
		return vm.Return(L, lua.LFalse)
	}
	o.await(L, st, untilTheEnd)
	return pushText(L, st.input.takeAll())
}

// block waits for new input, as in skynet, even if some is buffered.
func block(L *lua.LState) int {
	o, st := held(L)
	if st != nil {
		o.await(L, st, want{size: st.input.size() + 1})
	}
	return vm.Return(L, lua.LBool(st != nil && st.phase == open))
}

func pause(L *lua.LState) int {
	if o, st := held(L); st != nil {
		st.paused = true
		o.table.Pause(st.id)
	}
	return 0
}

func limit(L *lua.LState) int {
	_, st := checkHeld(L)
	st.limit = int(min(vm.Opt(L, 2, vm.CheckFloat, vm.MaxString), vm.MaxString))
	return 0
}

// expect(id, awaited) says whether an orderly stop waits for the id's reads.
func expect(L *lua.LState) int {
	if _, st := held(L); st != nil {
		st.awaited = lua.LVAsBool(vm.Arg(L, 2))
	}
	return 0
}

func shutdown(L *lua.LState) int {
	if o, st := held(L); st != nil {
		o.table.Shutdown(st.id)
	}
	return 0
}

// closeHeld waits for the Closed event, so that a waiting reader gets the input that came before it.
func closeHeld(L *lua.LState) int {
	o, st := held(L)
	if st == nil || st.closer != nil {
		return 0
	}
	defer o.forget(st)
	holder := o.table.Owner(st.id)
	o.table.Close(st.id)
	// The event goes to the service that started the socket last. If the socket is gone, it may have gone there too.
	if holder == o.service.Handle() && st.phase == open {
		o.suspend(L, st, &st.closer)
	}
	return 0
}

func closeOther(L *lua.LState) int {
	o, st := held(L)
	if st != nil {
		vm.Raise(L, "Use socket.close instead: this service holds socket %d", st.id)
	}
	o.table.Close(checkID(L, 1))
	return 0
}

func abandon(L *lua.LState) int {
	if o, st := held(L); st != nil {
		o.forget(st)
	}
	return 0
}

func invalid(L *lua.LState) int {
	_, st := held(L)
	return vm.Return(L, lua.LBool(st == nil))
}

func disconnected(L *lua.LState) int {
	if _, st := held(L); st != nil {
		return vm.Return(L, lua.LBool(st.phase == ended))
	}
	return vm.Return(L, lua.LNil)
}
