package socket

import (
	"errors"
	"io"
	"net"
	"net/netip"
	"sync"
	"syscall"
	"time"

	"luanet/core"
)

var errStopped = errors.New("the node is stopping")

type role uint8

const (
	streaming role = iota // TCP
	listening
	datagrams
	standard // stdin, stdout or stderr
)

type socket struct {
	table        *Table
	id           ID
	role         role
	releaseClock func()

	// mu guards all below, except that the reader and the flusher use the links without it.
	mu sync.Mutex
	// changed wakes a reader that waits to be resumed, refunded or released.
	changed sync.Cond
	owner   core.Handle
	unread  *allowance

	// One link is set, by role. A stream has none until it has connected.
	stream     io.ReadWriter
	tcp        *tcpLink
	listener   *net.TCPListener
	udp        *udpLink
	cancelDial func()
	// address is the peer's, or a listener's own.
	address netip.AddrPort

	started bool // the reader has been launched
	paused  bool
	noDelay bool
	// ended is set with the Closed event. Writes still go out.
	ended bool
	// closing refuses writes. The socket is released once its queue is empty.
	closing bool
	// drained is set when the reader has seen the end of the stream.
	drained bool
	// draining is set while a goroutine reads in the poller's place.
	draining bool
	released bool
	// lingers leaves the connection open when the socket is released.
	lingers bool
	// accepted is true for a client's connection, and counted while that is among the table's clients.
	accepted, counted bool

	output output

	read, written       uint64
	lastRead, lastWrite time.Duration
}

func (s *socket) post(kind Kind, n int, text string) bool {
	return s.table.post(s.owner, &Event{Kind: kind, ID: s.id, N: n, Text: text})
}

// end reports the end of input, once. It returns false if nobody was there to hear.
func (s *socket) end() bool {
	if s.ended {
		return true
	}
	s.ended = true
	s.uncount()
	s.changed.Broadcast()
	return s.post(Closed, 0, "")
}

func (s *socket) uncount() {
	if s.counted {
		s.counted = false
		s.table.clients.Add(-1)
	}
}

// release frees the descriptor and the id.
func (s *socket) release() {
	if s.released {
		return
	}
	s.released, s.closing = true, true
	s.uncount()
	s.output.discard()
	s.changed.Broadcast()
	// A failed close leaves nothing to do: the descriptor is gone either way.
	switch {
	case s.lingers:
	case s.tcp != nil:
		_ = s.tcp.Close()
	case s.listener != nil:
		_ = s.listener.Close()
	case s.udp != nil:
		_ = s.udp.Close()
	case s.cancelDial != nil:
		s.cancelDial()
	}
	s.releaseClock()
	s.table.remove(s)
}

// abort releases first, so that an owner who hears of it finds the port free.
func (s *socket) abort() {
	s.release()
	s.end()
}

func (s *socket) fail(cause string) {
	s.release()
	if !s.ended {
		s.post(Failed, 0, cause)
		s.end()
	}
}

func (s *socket) close() {
	if s.output.queued == 0 {
		s.finish()
		s.end()
		return
	}
	s.closing = true
	s.end()
	if s.tcp != nil {
		s.watchForStall()
		// The reader now discards, so that a peer that writes before it reads is not stuck.
		s.launchReader()
	}
}

// describe words an error as C's strerror does, since skynet programs match those texts.
func describe(err error) string {
	if errno, ok := errors.AsType[syscall.Errno](err); ok {
		if text := []byte(errno.Error()); len(text) > 0 && 'a' <= text[0] && text[0] <= 'z' {
			text[0] -= 'a' - 'A'
			return string(text)
		}
	}
	if op, ok := errors.AsType[*net.OpError](err); ok {
		return op.Err.Error()
	}
	return err.Error()
}

// Start makes owner the socket's owner, and begins or resumes its input.
// The answer is an Opened or a Failed event.
func (t *Table) Start(owner core.Handle, id ID) {
	s := t.lock(id)
	if s == nil {
		t.post(owner, &Event{Kind: Failed, ID: id, Text: "invalid socket"})
		return
	}
	defer s.mu.Unlock()
	if s.ended {
		t.post(owner, &Event{Kind: Failed, ID: id, Text: "socket closed"})
		return
	}
	if owner != s.owner {
		// The last owner may never take what is in its mailbox.
		s.owner, s.unread = owner, nil
	}
	s.paused = false
	s.changed.Broadcast()
	switch {
	case s.cancelDial != nil: // the dial will answer
	case s.started:
		s.post(Opened, 0, "transfer")
	default:
		s.post(Opened, 0, "start")
		s.launchReader()
	}
}

// Pause holds back the socket's input until the next Start or Resume.
func (t *Table) Pause(id ID) { t.with(id, func(s *socket) { s.paused = true }) }

// Resume undoes Pause. Unlike Start, it keeps the owner and has no answer.
func (t *Table) Resume(id ID) {
	t.with(id, func(s *socket) {
		s.paused = false
		s.changed.Broadcast()
	})
}

// Close ends input at once, and frees the socket when what is queued has been written.
func (t *Table) Close(id ID) { t.with(id, (*socket).close) }

// Shutdown frees the socket at once, and drops what is queued.
func (t *Table) Shutdown(id ID) { t.with(id, (*socket).abort) }

// Owner returns the service that gets the socket's events, or zero if there is no such socket.
func (t *Table) Owner(id ID) (owner core.Handle) {
	t.with(id, func(s *socket) { owner = s.owner })
	return owner
}
