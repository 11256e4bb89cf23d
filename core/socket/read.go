package socket

import (
	"errors"
	"io"
	"os"
	"sync/atomic"

	"luanet/core"
)

const (
	// unreadLimit is how much of one socket's input may wait in its owner's mailbox.
	// Beyond it the kernel's buffer fills, and TCP slows the peer down.
	unreadLimit = 1 << 20
	// eventOverhead is what an event costs beside its bytes.
	eventOverhead = 128
)

// An allowance counts the input that one owner has been sent and has not received.
type allowance struct {
	socket *socket
	spent  atomic.Int64
}

func (a *allowance) refund(cost int64) {
	if left := a.spent.Add(-cost); left < unreadLimit && left+cost >= unreadLimit {
		a.socket.mu.Lock()
		a.socket.changed.Broadcast()
		a.socket.mu.Unlock()
	}
}

func (s *socket) launchReader() {
	if s.started {
		return
	}
	s.started = true
	switch s.role {
	case listening:
		go s.acceptAll()
	case datagrams:
		go s.readDatagrams()
	default:
		if s.tcp == nil || !s.table.poller.watch(s) {
			go s.readStream()
		}
	}
}

// awaitOwner waits, with mu held, until the owner wants input. It returns false if it never will.
func (s *socket) awaitOwner() bool {
	for s.heldBack() {
		if s.paused {
			s.changed.Wait()
		} else {
			s.awaitRefund()
		}
	}
	return !s.ended && !s.released
}

// heldBack reports whether input must wait for the owner.
func (s *socket) heldBack() bool {
	return !s.ended && !s.released && (s.paused || s.unread != nil && s.unread.spent.Load() >= unreadLimit)
}

// awaitRefund also ends when the owner exits, since it then receives nothing more.
func (s *socket) awaitRefund() {
	account := s.unread
	cancel := s.table.node.Watch(s.owner, func() { go account.refund(account.spent.Load()) })
	s.changed.Wait()
	cancel()
}

// deliver posts input. What an owner that has exited would have got is dropped:
// another service may yet start the socket.
func (s *socket) deliver(e *Event) {
	if s.unread == nil {
		s.unread = &allowance{socket: s}
	}
	cost := e.cost()
	e.ID, e.N = s.id, len(e.Text)
	e.account.Store(s.unread)
	s.read += uint64(e.N)
	s.lastRead = s.table.node.Uptime()
	s.table.read.Add(uint64(e.N))
	s.unread.spent.Add(cost)
	if !s.table.post(s.owner, e) {
		s.unread.spent.Add(-cost)
	}
}

func (s *socket) readStream() {
	for more := true; more; {
		text, err := s.receive()
		s.mu.Lock()
		s.awaitOwner()
		s.consume(text, err)
		more = err == nil && !s.released
		s.mu.Unlock()
	}
}

// consume acts on the result of one read.
func (s *socket) consume(text string, err error) {
	if s.released {
		return
	}
	if !s.ended && text != "" {
		s.deliver(&Event{Kind: Data, Text: text})
	}
	if err != nil {
		s.inputEnded(err)
	}
}

func (s *socket) receive() (string, error) {
	if s.tcp != nil {
		return s.tcp.receive()
	}
	return s.table.readOnce(s.stream)
}

// readOnce holds a buffer while it waits.
func (t *Table) readOnce(from io.Reader) (string, error) {
	space := t.buffers.Get().(*buffer)
	defer t.buffers.Put(space)
	n, err := from.Read(space[:])
	return string(space[:n]), err
}

func (s *socket) inputEnded(err error) {
	s.drained = true
	switch {
	case !errors.Is(err, io.EOF):
		s.fail(describe(err))
	case !s.end():
		s.close()
	}
}

// Bind reads and writes one of the process's standard files as a stream. The
// answer is an Opened event. Closing the socket leaves the file open.
func (t *Table) Bind(owner core.Handle, file *os.File) (ID, error) {
	s := t.add(owner, standard)
	if s == nil {
		return 0, errStopped
	}
	defer s.mu.Unlock()
	s.stream = file
	s.post(Opened, 0, "binding")
	s.launchReader()
	return s.id, nil
}
