package core

import (
	"sync/atomic"
	"time"
)

// A Handler is the code of a service. Its calls never overlap, and m is good only during one.
type Handler interface {
	Handle(w *Worker, m *Message)
}

// HandlerFunc makes a function a Handler.
type HandlerFunc func(w *Worker, m *Message)

// Handle calls f.
func (f HandlerFunc) Handle(w *Worker, m *Message) { f(w, m) }

// An Attacher is a Handler that is given its service before anyone can send to it.
// Attach must not call the node.
type Attacher interface {
	Attach(s *Service)
}

// A Releaser is a Handler that is called once more, after its service has retired.
type Releaser interface {
	Release(w *Worker)
}

// A Staller is a Handler that is told, from another goroutine, when one message has run for too long.
type Staller interface {
	Stalled()
}

// A Holder is a Handler whose message may wait on purpose, as at a breakpoint. That is no stall.
type Holder interface {
	Held() bool
}

// A Service is a handler with an address and a mailbox.
type Service struct {
	mailbox mailbox
	next    *Service // on the run queue
	handler Handler
	handle  Handle
	limit   atomic.Int32
	name    string
	serial  uint64

	// These are guarded by the registry's lock.
	names    []string
	watchers map[*func()]uint64
}

// Handle returns the service's address.
func (s *Service) Handle() Handle { return s.handle }

// Name returns the name that the service was spawned with, which need not be unique.
func (s *Service) Name() string { return s.name }

// Handler returns the service's code.
func (s *Service) Handler() Handler { return s.handler }

func (s *Service) String() string { return s.handle.String() + " (" + s.name + ")" }

// SetMailboxLimit replaces Options.MailboxLimit for this service.
func (s *Service) SetMailboxLimit(messages int) { s.limit.Store(int32(min(messages, 1<<31-1))) }

// Stats is a service's activity at one moment.
type Stats struct {
	Queued   int
	Messages uint64        // begun so far, the running one included
	Busy     time.Duration // spent on the finished ones
	Running  bool
	// Source and Elapsed describe the running message.
	Source  Handle
	Elapsed time.Duration
}

// Stats returns the activity of s. Any goroutine may call it.
func (n *Node) Stats(s *Service) Stats {
	s.mailbox.mu.Lock()
	a, queued := s.mailbox.activity, s.mailbox.length
	s.mailbox.mu.Unlock()
	stats := Stats{Queued: queued, Messages: a.messages, Busy: a.busy, Running: a.running}
	if a.running {
		stats.Source, stats.Elapsed = a.source, n.stopwatch()-a.began
	}
	return stats
}

// Queued returns the length of the mailbox. Any goroutine may call it.
func (s *Service) Queued() int {
	s.mailbox.mu.Lock()
	defer s.mailbox.mu.Unlock()
	return s.mailbox.length
}

// WhileIdle calls look if s is between two messages, and keeps it there meanwhile, so
// look may read the handler's state. Senders wait too, so it must be quick.
func (s *Service) WhileIdle(look func()) bool {
	s.mailbox.mu.Lock()
	defer s.mailbox.mu.Unlock()
	idle := !s.mailbox.activity.running && !s.mailbox.closed
	if idle {
		look()
	}
	return idle
}

// An OrderlyHandler has work to finish when the node stops in order. Others are retired at once.
type OrderlyHandler interface {
	// StopInOrder returns at once. The service retires itself when it is done.
	StopInOrder()
}
