package socket

import (
	"errors"
	"fmt"
	"os"
	"time"
)

const firstWarning = 1 << 20

// Write sends text whole, after earlier writes. It returns false if the socket is not writable.
func (t *Table) Write(id ID, text string) bool { return t.write(id, text, false) }

// WriteLow is Write, but later calls of Write may overtake it while it is queued.
func (t *Table) WriteLow(id ID, text string) bool { return t.write(id, text, true) }

func (t *Table) write(id ID, text string, low bool) bool {
	s := t.lock(id)
	if s == nil {
		return false
	}
	defer s.mu.Unlock()
	switch {
	case s.closing || s.role == listening:
		return false
	case s.role == datagrams:
		return s.sendDatagram(s.address, text)
	}
	idle := s.output.queued == 0
	if idle && s.tcp != nil {
		n, err := s.tcp.offer(text)
		if err != nil {
			s.fail(describe(err))
			return false
		}
		s.wrote(n)
		text = text[n:]
	}
	if text == "" {
		return true
	}
	if limit := t.options.WriteLimit; s.output.queued+len(text) > limit {
		cause := fmt.Sprintf("write limit exceeded: more than %d bytes are queued for a peer that is not reading them", limit)
		t.warnf(s.owner, "socket %d (%s) closed: %s", s.id, hostPort(s.address), cause)
		s.fail(cause)
		return false
	}
	switch {
	case idle:
		s.output.begun = text
	case low:
		s.output.low.push(text)
	default:
		s.output.high.push(text)
	}
	s.queuedMore(len(text))
	if idle && s.stream != nil {
		go s.flush()
	}
	return true
}

func (s *socket) wrote(bytes int) {
	s.written += uint64(bytes)
	s.lastWrite = s.table.node.Uptime()
	s.table.written.Add(uint64(bytes))
}

func (s *socket) queuedMore(bytes int) {
	o := &s.output
	if o.queued += bytes; o.queued >= max(o.warnAt, firstWarning) {
		o.warnAt = 2 * max(o.warnAt, firstWarning)
		s.post(Backlog, (o.queued+1023)/1024, "")
	}
}

// flush writes until the queue is empty.
func (s *socket) flush() {
	space := s.table.buffers.Get().(*buffer)
	defer s.table.buffers.Put(space)
	s.mu.Lock()
	defer s.mu.Unlock()
	for rest := space[:0]; s.output.queued > 0; {
		if len(rest) == 0 {
			rest = space[:s.output.gather(space[:])]
		}
		if s.closing && s.tcp != nil {
			s.watchForStall()
		}
		s.mu.Unlock()
		n, err := s.stream.Write(rest)
		s.mu.Lock()
		if s.released {
			return
		}
		s.wrote(n)
		s.output.queued, rest = s.output.queued-n, rest[n:]
		if errors.Is(err, os.ErrDeadlineExceeded) {
			// The kernel wakes a writer only once much of its buffer is free, which takes a slow peer long.
			if n > 0 || s.tcp.unsent() < s.output.unsent {
				continue
			}
			s.warnUnsent(s.output.queued + s.tcp.unsent())
		}
		if err != nil {
			s.fail(describe(err))
		}
	}
	s.flushed()
}

func (s *socket) flushed() {
	warned := s.output.warnAt > 0
	s.output.discard()
	switch {
	case s.released:
	case s.closing:
		s.finish()
	case warned:
		s.post(Backlog, 0, "")
	}
}

func (s *socket) watchForStall() {
	s.output.unsent = s.tcp.unsent()
	_ = s.tcp.SetWriteDeadline(time.Now().Add(s.table.patience())) // fails only on a closed link, as the write will
}
