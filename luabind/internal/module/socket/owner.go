// Package socket gives Lua the node's sockets: skynet.socketdriver and skynet.netpack, which show
// the events as they come, and the core of skynet.socket, which turns them into reads that suspend.
package socket

import (
	"maps"

	lua "github.com/yuin/gopher-lua"

	"luanet/core/socket"
	"luanet/luabind/internal/host"
	"luanet/luabind/internal/lua/vm"
)

var tables host.Part[socket.Table]

// Attach gives a node its sockets. writeLimit is the bytes that may wait for one peer; zero is socket.DefaultWriteLimit.
func Attach(n *host.Node, writeLimit int, reusePort bool) {
	table := socket.NewTable(n.Core, socket.Options{WriteLimit: writeLimit, ReusePort: reusePort, Log: n.Log})
	tables.Set(n, table)
	n.Stopping.Listeners.Add(table)
	n.Stopping.Clients.Add(table.Clients)
	n.Stopping.Flushers.Add(table)
}

// tableOf returns the node's sockets.
func tableOf(n *host.Node) *socket.Table { return tables.Of(n) }

// Counts sums up the node's sockets. Any goroutine may call it.
func Counts(n *host.Node) socket.Counts { return tableOf(n).Counts() }

// fewOwned is how many ids a service gathers before it first looks for stale ones.
const fewOwned = 64

// An owner is the socket state of one service.
type owner struct {
	service *host.Service
	table   *socket.Table
	// owned are the ids to close with the service. Some may be closed or handed over already.
	owned   map[socket.ID]struct{}
	pruneAt int
	// streams are the ids that skynet.socket holds.
	streams map[socket.ID]*stream
}

func ownerOf(L *lua.LState) *owner {
	o := vm.Local[owner](vm.RuntimeOf(L))
	if o.service == nil {
		o.service = host.Of(L)
		o.table = tableOf(o.service.Node())
	}
	return o
}

func (o *owner) owns(id socket.ID) bool { return o.table.Owner(id) == o.service.Handle() }

// shutsOut reports whether the id's input must stay unread, because the node is saving for the last time.
func (o *owner) shutsOut(id socket.ID) bool {
	return o.service.ShutsOutClients() && o.table.IsClient(id)
}

// own notes an id to close with the service. No event tells a service that another has
// taken an id over, so stale ones are dropped whenever their number may have doubled.
func (o *owner) own(id socket.ID) {
	if o.owned == nil {
		o.owned = map[socket.ID]struct{}{}
	} else if len(o.owned) >= max(o.pruneAt, fewOwned) {
		maps.DeleteFunc(o.owned, func(id socket.ID, _ struct{}) bool { return !o.owns(id) })
		o.pruneAt = 2 * len(o.owned)
	}
	o.owned[id] = struct{}{}
}

// Close runs as the service ends. What is queued still goes out.
func (o *owner) Close() error {
	for id := range o.owned {
		if o.owns(id) {
			o.table.Close(id)
		}
	}
	return nil
}

// checkID reads argument n as an id. One out of range names no socket.
func checkID(L *lua.LState, n int) socket.ID {
	if number := vm.CheckInteger(L, n); number == int64(socket.ID(number)) {
		return socket.ID(number)
	}
	return 0
}

func idValue(L *lua.LState, id socket.ID) lua.LValue { return vm.BoxInteger(L, int64(id)) }

// checkEvent takes the event that argument n stands for.
func checkEvent(L *lua.LState, n int) *socket.Event {
	if msg, ok := vm.Arg(L, n).(*vm.Light); ok {
		if event, ok := msg.Value.(*socket.Event); ok {
			event.Receive()
			return event
		}
	}
	vm.TypeError(L, n, "socket message")
	return nil
}
