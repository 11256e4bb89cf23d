// Package socket turns TCP and UDP into messages.
//
// A socket has an id that is good across the node. One service owns it and gets
// its events; any service may write to it. No method waits for the network.
//
// On Linux one goroutine reads all TCP connections (poller_linux.go). Any other
// started socket has a goroutine that reads (read.go). A write goes straight to
// the kernel, and only what does not fit is queued, for a goroutine that lives
// until the queue is empty (write.go).
//
// Events are posted under the socket's lock, so they arrive in the order of the
// changes they report. That lock is taken before the table's.
package socket

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"maps"
	"math"
	"net"
	"net/netip"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"luanet/core"
)

// DefaultWriteLimit is the bytes that may wait for one peer, unless Options says otherwise.
const DefaultWriteLimit = 64 << 20

// Options configure a table. The zero value is good.
type Options struct {
	// WriteLimit is the queued bytes at which a connection is closed.
	WriteLimit int
	// ReusePort lets other processes listen on the same ports.
	ReusePort bool
	// Log gets the table's warnings. It must not block.
	Log func(source core.Handle, level slog.Level, text string)
}

// A Table holds the sockets of a node. Any goroutine may call its methods.
type Table struct {
	node    *core.Node
	options Options
	buffers sync.Pool
	poller  poller

	mu      sync.RWMutex
	sockets map[ID]*socket
	lastID  ID
	// emptied is set by Stop, and closed when the last socket goes.
	emptied chan struct{}

	lingering sync.WaitGroup
	// ownEnds are the local addresses of the connections that the node has made, as of the first IsClient.
	ownEnds func() map[netip.AddrPort]bool

	refusing, stopping, givenUp atomic.Bool
	clients                     atomic.Int64
	accepted, read, written     atomic.Uint64
}

// bufferSize bounds one read or write, and holds the largest datagram.
const bufferSize = 64 << 10

type buffer [bufferSize]byte

// NewTable returns an empty table. Stop ends it.
func NewTable(node *core.Node, options Options) *Table {
	if options.WriteLimit <= 0 {
		options.WriteLimit = DefaultWriteLimit
	}
	t := &Table{node: node, options: options, sockets: map[ID]*socket{}}
	t.ownEnds = sync.OnceValue(t.findOwnEnds)
	t.buffers.New = func() any { return new(buffer) }
	return t
}

// add returns a new socket, locked. It returns nil once the table has stopped.
func (t *Table) add(owner core.Handle, role role) *socket {
	s := &socket{table: t, owner: owner, role: role}
	s.changed.L = &s.mu
	s.mu.Lock()
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.stopping.Load() {
		return nil
	}
	for s.id == 0 || t.sockets[s.id] != nil {
		t.lastID = t.lastID%math.MaxInt32 + 1
		s.id = t.lastID
	}
	t.sockets[s.id] = s
	s.releaseClock = t.node.HoldClock()
	return s
}

func (t *Table) remove(s *socket) {
	t.mu.Lock()
	defer t.mu.Unlock()
	delete(t.sockets, s.id)
	if len(t.sockets) == 0 && t.emptied != nil {
		close(t.emptied)
	}
}

// lock returns the socket with that id, locked, or nil.
func (t *Table) lock(id ID) *socket {
	t.mu.RLock()
	s := t.sockets[id]
	t.mu.RUnlock()
	if s == nil {
		return nil
	}
	s.mu.Lock()
	if s.released {
		s.mu.Unlock()
		return nil
	}
	return s
}

func (t *Table) with(id ID, use func(*socket)) {
	if s := t.lock(id); s != nil {
		defer s.mu.Unlock()
		use(s)
	}
}

// each calls use on every socket, locked, in order of id.
func (t *Table) each(use func(*socket)) {
	t.mu.RLock()
	ids := slices.Collect(maps.Keys(t.sockets))
	t.mu.RUnlock()
	slices.SortFunc(ids, cmp.Compare)
	for _, id := range ids {
		t.with(id, use)
	}
}

func (t *Table) warnf(source core.Handle, format string, args ...any) {
	if t.options.Log != nil {
		t.options.Log(source, slog.LevelWarn, fmt.Sprintf(format, args...))
	}
}

// Clients counts the accepted connections whose input has not ended.
func (t *Table) Clients() int { return int(t.clients.Load()) }

// IsClient reports whether the id is a connection that was accepted from outside the node. It is for a node that is stopping.
func (t *Table) IsClient(id ID) (is bool) {
	own := t.ownEnds()
	t.with(id, func(s *socket) { is = s.accepted && !own[s.address] })
	return is
}

func (t *Table) findOwnEnds() map[netip.AddrPort]bool {
	own := map[netip.AddrPort]bool{}
	t.each(func(s *socket) {
		if s.tcp != nil && !s.accepted {
			own[unmapped(s.tcp.LocalAddr().(*net.TCPAddr).AddrPort())] = true
		}
	})
	return own
}

// handshakeTime is a long round trip.
const handshakeTime = 250 * time.Millisecond

// StopListening frees every listening port, as the first step of an orderly stop.
// Owners get no event: their own Close of the id still gets its answer.
func (t *Table) StopListening() {
	t.refusing.Store(true)
	// Closing a listener resets the clients that the kernel has dealt to it and it has not yet accepted.
	handsOver := false
	t.each(func(s *socket) {
		handsOver = t.options.ReusePort && s.role == listening && turnAway(s.listener) || handsOver
	})
	if handsOver {
		time.Sleep(handshakeTime)
	}
	t.each(func(s *socket) {
		if s.role == listening {
			_ = s.listener.Close() // nothing is buffered in a listener
		}
	})
}

// Stop closes every socket, and waits until what is queued has been written.
// It gives up on a peer that takes nothing for a few seconds, and on all once ctx ends.
func (t *Table) Stop(ctx context.Context) {
	t.mu.Lock()
	if !t.stopping.Swap(true) {
		if t.emptied = make(chan struct{}); len(t.sockets) == 0 {
			close(t.emptied)
		}
	}
	emptied := t.emptied
	t.mu.Unlock()
	t.each((*socket).close)
	defer context.AfterFunc(ctx, t.giveUp)()
	<-emptied
	t.lingering.Wait()
	t.poller.stop()
}

func (t *Table) giveUp() {
	t.givenUp.Store(true)
	t.each(func(s *socket) {
		if unsent := s.output.queued; s.tcp != nil && unsent > 0 {
			s.warnUnsent(unsent + s.tcp.unsent())
		}
		s.abort()
	})
}
