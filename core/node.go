// Package core schedules services. It knows nothing of Lua.
//
// A service is a handler with a handle and a mailbox. The queue has two levels:
// a mailbox holds one service's messages (mailbox.go), and the run queue holds
// the mailboxes that have some (runqueue.go). A worker takes a mailbox, handles a
// batch that its weight sets, and moves on if another waits (worker.go). One flag
// in the mailbox keeps a service on one worker at a time, so handlers need no
// locks, and messages from one sender stay in order.
//
// A goroutine and a channel per service would be simpler. But a channel is
// bounded, so two services that send to each other could deadlock, and each idle
// service would hold a stack.
//
// Locks are taken in this order: global names, timers, then any one of the
// registry, a mailbox and the run queue.
package core

import (
	"errors"
	"fmt"
	"log/slog"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

// The reasons for which a send fails.
var (
	ErrNoService   = errors.New("no such service")
	ErrMailboxFull = errors.New("mailbox is full")
)

const levelWarn, levelError = slog.LevelWarn, slog.LevelError

// Options configure a node. The zero value is good.
type Options struct {
	// Workers defaults to DefaultWorkers.
	Workers int
	Harbor  uint8
	// MailboxLimit, unless zero, makes Send refuse a request to a mailbox that holds that many messages.
	MailboxLimit int
	// StallAfter is how long a message may run before it is logged. The default is 5 s.
	StallAfter time.Duration
	// Log gets the node's warnings. It must not block.
	Log func(source Handle, level slog.Level, text string)
	// Simulation, for tests, runs the node in place of its workers, on a virtual clock.
	Simulation *Simulation
}

// DefaultWorkers returns the CPUs available, but at least 4.
func DefaultWorkers() int { return max(runtime.GOMAXPROCS(0), 4) }

// A Router carries messages to the handles of other nodes. It must not block.
type Router func(to Handle, m Message) error

// A Node runs services. Any goroutine may call its methods.
type Node struct {
	// Every message reads these, so they stay away from the fields that change.
	options Options
	began   time.Time
	halted  atomic.Bool
	router  atomic.Pointer[Router]

	registry registry
	_        [64]byte
	queue    runQueue
	_        [64]byte
	globals  globalNames
	timers   timers
	monitor  monitor

	workersMu  sync.Mutex
	workers    []*Worker
	alive      sync.WaitGroup // services not yet released
	goroutines sync.WaitGroup
	closing    chan struct{}
	closeOnce  sync.Once
}

// NewNode starts a node. Close stops it.
func NewNode(options Options) *Node {
	if options.Workers <= 0 {
		options.Workers = DefaultWorkers()
	}
	if options.StallAfter <= 0 {
		options.StallAfter = 5 * time.Second
	}
	n := &Node{options: options, began: time.Now(), closing: make(chan struct{})}
	table := make(slots, 64)
	n.registry.slots.Store(&table)
	n.registry.leaving = map[Handle]*Service{}
	n.globals.entries = map[string]*globalName{}
	n.timers.byTick = map[int64]*timerSlot{}
	n.timers.alarm = time.AfterFunc(time.Hour, n.fireDue)
	n.monitor.node, n.monitor.wake = n, make(chan struct{}, 1)
	if options.Simulation != nil {
		options.Simulation.begin(n)
		return n
	}
	for i := range options.Workers {
		n.startWorker(weightOf(i), false)
	}
	n.goroutines.Go(n.monitor.run)
	return n
}

func (n *Node) startWorker(weight int, spare bool) {
	w := &Worker{node: n, weight: weight, spare: spare, wake: make(chan struct{}, 1)}
	n.enlist(w, w.run)
}

func (n *Node) enlist(w *Worker, run func()) {
	n.workersMu.Lock()
	defer n.workersMu.Unlock()
	n.workers = append(slices.Clip(n.workers), w)
	n.goroutines.Go(run)
}

func (n *Node) workerEnded(w *Worker) {
	n.workersMu.Lock()
	defer n.workersMu.Unlock()
	n.workers = slices.DeleteFunc(slices.Clone(n.workers), func(other *Worker) bool { return other == w })
}

func (n *Node) workerList() []*Worker {
	n.workersMu.Lock()
	defer n.workersMu.Unlock()
	return n.workers
}

// Load returns the number of workers, how many of them are awake, and how many mailboxes wait for one.
func (n *Node) Load() (workers, awake, waiting int) {
	workers = len(n.workerList())
	return workers, max(workers-n.queue.sleeping(), 0), int(n.queue.length.Load())
}

// Harbor returns the top byte of the node's handles.
func (n *Node) Harbor() uint8 { return n.options.Harbor }

// IsRemote reports whether h belongs to another node.
func (n *Node) IsRemote(h Handle) bool { return h.Harbor() != 0 && h.Harbor() != n.options.Harbor }

// SetRouter makes remote handles reachable.
func (n *Node) SetRouter(router Router) { n.router.Store(&router) }

// Send puts a copy of m in a service's mailbox. It never blocks.
func (n *Node) Send(to Handle, m *Message) error {
	s, err := n.deliver(to, m)
	if s != nil {
		n.queue.push(s)
	}
	return err
}

// deliver returns the receiver if the caller must now schedule it.
func (n *Node) deliver(to Handle, m *Message) (*Service, error) {
	s := n.Lookup(to)
	if s == nil {
		if router := n.router.Load(); router != nil && n.IsRemote(to) {
			return nil, (*router)(to, *m)
		}
		return nil, ErrNoService
	}
	limit := int(s.limit.Load())
	if limit > 0 && m.Type().bypassesLimit() {
		limit = 0
	}
	result, err := s.mailbox.push(m, limit)
	if result.overload > 0 {
		n.logf(to, levelWarn, "May overload, message queue length = %d in %s", result.overload, s.name)
	}
	if !result.mustSchedule {
		return nil, err
	}
	return s, nil
}

// Fail tells a caller that its call to callee will have no reply.
func (n *Node) Fail(callee, caller Handle, session int32, failure *Failure) {
	m := NewMessage(callee, TypeError, session, failure, 0)
	_ = n.Send(caller, &m) // the caller may be gone too
}

func (n *Node) fail(s *Service, m *Message, reason string) {
	if m.IsRequest() {
		n.Fail(s.handle, m.Source, m.Session, &Failure{Reason: reason, Callee: s.String()})
	}
}

func (n *Node) logf(source Handle, level slog.Level, format string, args ...any) {
	if n.options.Log != nil {
		n.options.Log(source, level, fmt.Sprintf(format, args...))
	}
}

// Halt makes the node drop every message from now on. A handler may call it.
func (n *Node) Halt() {
	n.registry.mu.Lock()
	defer n.registry.mu.Unlock()
	n.halted.Store(true)
}

// Close halts the node, retires every service, and waits for running handlers
// and the node's goroutines. A handler must not call it.
func (n *Node) Close() {
	n.closeOnce.Do(func() {
		n.Halt()
		n.timers.mu.Lock()
		n.timers.alarm.Stop()
		n.timers.mu.Unlock()
		for _, s := range slices.Backward(n.Services()) {
			n.Retire(s.handle)
		}
		n.alive.Wait()
		close(n.closing)
		n.queue.close()
		n.goroutines.Wait()
	})
}
