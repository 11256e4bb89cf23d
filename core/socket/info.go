package socket

import (
	"time"

	"luanet/core"
)

// Info describes one socket at one moment.
type Info struct {
	ID    ID
	Owner core.Handle
	// Type is LISTEN, TCP, UDP, BIND or CLOSING.
	Type string
	// Address is the peer's, or a listener's own. It may be empty.
	Address string
	// Read counts bytes, or the clients that a listener has accepted.
	Read, Written uint64
	Queued        int
	// LastRead and LastWrite are readings of the node's Uptime.
	LastRead, LastWrite time.Duration
	Reading             bool
}

// List describes every socket, in order of id.
func (t *Table) List() []Info {
	var list []Info
	t.each(func(s *socket) {
		kind := [...]string{streaming: "TCP", listening: "LISTEN", datagrams: "UDP", standard: "BIND"}[s.role]
		if s.closing {
			kind = "CLOSING"
		}
		list = append(list, Info{
			ID: s.id, Owner: s.owner, Type: kind, Address: hostPort(s.address),
			Read: s.read, Written: s.written, Queued: s.output.queued,
			LastRead: s.lastRead, LastWrite: s.lastWrite, Reading: s.started && !s.paused && !s.ended,
		})
	})
	return list
}

// Counts sums up a table, for metrics.
type Counts struct {
	// Open counts sockets of every type.
	Open int
	// These only rise.
	Accepted, BytesRead, BytesWritten uint64
}

// Counts is quick however many sockets there are.
func (t *Table) Counts() Counts {
	t.mu.RLock()
	defer t.mu.RUnlock()
	return Counts{len(t.sockets), t.accepted.Load(), t.read.Load(), t.written.Load()}
}
