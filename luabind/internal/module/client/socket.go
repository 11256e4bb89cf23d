// Package client is skynet's client.socket: plain blocking TCP, for the scripts that projects test their servers with.
// A call that waits keeps its service busy, as in C, but frees the worker.
package client

import (
	"context"
	"errors"
	"io"
	"net"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"
	"time"

	lua "github.com/yuin/gopher-lua"

	"luanet/luabind/internal/host"
	"luanet/luabind/internal/lua/codec"
	"luanet/luabind/internal/lua/stdlib"
	"luanet/luabind/internal/lua/vm"
)

// Socket is client.socket.
var Socket = &vm.Library{Name: "socket", Functions: vm.Functions{
	"connect": connect, "send": send, "recv": receive, "shutdown": shutdown, "close": closeSocket,
	"usleep": sleep, "readstdin": readStdin,
}}

// lastID is shared, so that an id from another service can never name a connection of this one.
var lastID atomic.Int64

// connections are one service's, and close with it.
type connections struct {
	open map[int64]*net.TCPConn
	room [4096]byte
}

func (c *connections) Close() error {
	for _, conn := range c.open {
		_ = conn.Close()
	}
	return nil
}

func connectionsOf(L *lua.LState) *connections { return vm.Local[connections](vm.RuntimeOf(L)) }

func raiseOn(L *lua.LState, err error) {
	if err != nil {
		vm.Raise(L, "socket error: %s", stdlib.DescribeError(err))
	}
}

func checkConnection(L *lua.LState) *net.TCPConn {
	conn := connectionsOf(L).open[vm.CheckInteger(L, 1)]
	if conn == nil {
		raiseOn(L, syscall.EBADF)
	}
	return conn
}

func connect(L *lua.LState) int {
	name, port := vm.CheckString(L, 1), vm.CheckInteger(L, 2)
	var conn net.Conn
	var err error
	vm.Blocking(L, func(ctx context.Context) {
		conn, err = new(net.Dialer).DialContext(ctx, "tcp", net.JoinHostPort(name, strconv.FormatInt(port, 10)))
	})
	if err != nil {
		vm.Raise(L, "Connect %s %d failed: %s", name, port, stdlib.DescribeError(err))
	}
	c, id := connectionsOf(L), lastID.Add(1)
	if c.open == nil {
		c.open = map[int64]*net.TCPConn{}
	}
	c.open[id] = conn.(*net.TCPConn)
	return vm.PushInteger(L, id)
}

func send(L *lua.LState) int {
	conn, data := checkConnection(L), vm.CheckString(L, 2)
	var err error
	vm.Blocking(L, func(context.Context) { _, err = io.WriteString(conn, data) })
	raiseOn(L, err)
	return 0
}

// receive returns what has come, nothing if nothing has, and "" once the peer has closed.
func receive(L *lua.LState) int {
	room := connectionsOf(L).room[:]
	size, err := readNow(checkConnection(L), room)
	if errors.Is(err, syscall.EAGAIN) {
		return 0
	}
	raiseOn(L, err)
	return codec.PushBytes(L, append([]byte(nil), room[:size]...))
}

func shutdown(L *lua.LState) int {
	conn, mode := checkConnection(L), vm.CheckString(L, 2)
	if other := strings.Trim(mode, "rw"); other != "" {
		vm.Raise(L, "Invalid mode %c", other[0])
	} else if mode == "" {
		vm.Raise(L, "mode should be r or/and w")
	}
	// These fail only if the connection has ended already.
	if strings.Contains(mode, "r") {
		_ = conn.CloseRead()
	}
	if strings.Contains(mode, "w") {
		_ = conn.CloseWrite()
	}
	return 0
}

func closeSocket(L *lua.LState) int {
	c, id := connectionsOf(L), vm.CheckInteger(L, 1)
	if conn := c.open[id]; conn != nil {
		delete(c.open, id)
		_ = conn.Close()
	}
	return 0
}

// sleep yields in a main chunk. A script that polls there for hours would else be logged as an endless
// loop, and hold up the stop that Ctrl-C asks for.
func sleep(L *lua.LState) int {
	delay, root := time.Duration(vm.CheckFloat(L, 1))*time.Microsecond, vm.ThreadOf(L)
	for root.Parent() != nil {
		root = root.Parent()
	}
	if !root.Main {
		stdlib.Sleep(L, delay)
		return 0
	}
	host.Await(L, func(ctx context.Context) (elapsed bool) {
		select {
		case <-time.After(delay):
			return true
		case <-ctx.Done():
			return false
		}
	})
	return 0
}

func readStdin(L *lua.LState) int {
	if line, typed := stdlib.TypedLine(L); typed {
		return vm.Return(L, lua.LString(line))
	}
	return 0
}
