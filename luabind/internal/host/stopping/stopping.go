// Package stopping ends a node. It knows no Lua.
//
// The steps are: close the listeners, run the drain hooks, serve the clients that are left for as long
// as a drain allows, stop taking their input, run the stop hooks (services.go) in an order that
// lets each save into those that it uses (order.go), end the services, flush what they left
// queued, and close the rest. A service lives until all hooks have run, so that any hook can call it.
package stopping

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"log/slog"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"luanet/core"
	"luanet/luabind/internal/host/listener"
)

const (
	// abortGrace lets running handlers end by themselves, such as the one that called skynet.abort.
	abortGrace = 200 * time.Millisecond
	// abortFlush is how long a node that waits no more tries to write out what is queued.
	abortFlush = time.Second
	// closeLimit bounds the wait for a handler that is stuck outside Lua.
	closeLimit = 5 * time.Second
	// clientPoll is how often a drain looks whether its clients have left.
	clientPoll = 20 * time.Millisecond
)

// A Listener frees its ports before any service stops.
type Listener interface{ StopListening() }

// A Flusher writes out what is queued once the services have stopped, until ctx ends.
type Flusher interface{ Stop(ctx context.Context) }

// A Log takes the sequence's lines.
type Log interface {
	Log(source core.Handle, level slog.Level, text string)
	// LogRoutine writes a line that a script's user does not need to see.
	LogRoutine(text string)
	// BypassLogService sends later lines straight to the output.
	BypassLogService()
	// CloseLog writes out what is queued, unless ctx ends first.
	CloseLog(ctx context.Context)
}

// A Sequence ends one node. Any goroutine may call its methods.
type Sequence struct {
	// Each list is called newest first, and Closers when no service runs any more.
	Listeners listener.List[Listener]
	Flushers  listener.List[Flusher]
	Closers   listener.List[io.Closer]
	// Clients each count some of those whom a drain waits for.
	Clients listener.List[func() int]
	// Hooks is kept by the services.
	Hooks HookCounts

	node    *core.Node
	timeout time.Duration
	log     Log
	// draining ends when the node is to wait for no client any more, hurry when for no
	// service, and patience when not even for its log.
	draining, hurry, patience context.Context
	endDrain, hurryUp         context.CancelFunc
	losePatience              context.CancelCauseFunc
	began, done               chan struct{}
	shutOut                   atomic.Bool
	changes                   atomic.Uint64

	mu                          sync.Mutex
	orderly, aborted, hasStatus bool
	status                      int
	err                         error
	tally                       Tally
}

// HookCounts are a node's drain and stop hooks, by what has become of them.
type HookCounts struct {
	// Draining and Stopping count the services that are due to run such hooks, or are in one.
	Draining, Stopping     atomic.Int64
	Returned, Raised, Lost atomic.Int64
}

// A Tally says how the hooks of a stop went. NeverRan includes those that were cut short.
type Tally struct{ Returned, Raised, NeverRan int64 }

// Failed reports whether a hook may have left something unsaved.
func (t Tally) Failed() bool { return t.Raised+t.NeverRan > 0 }

func (t Tally) String() string {
	return fmt.Sprintf("the node has stopped; hooks: %d finished, %d raised, %d never ran or were cut short", t.Returned, t.Raised, t.NeverRan)
}

// New returns the sequence of a node whose orderly stop may take that long.
func New(node *core.Node, timeout time.Duration, log Log) *Sequence {
	q := &Sequence{node: node, timeout: timeout, log: log, began: make(chan struct{}), done: make(chan struct{})}
	q.patience, q.losePatience = context.WithCancelCause(context.Background())
	q.hurry, q.hurryUp = context.WithCancel(q.patience)
	q.draining, q.endDrain = context.WithCancel(q.hurry)
	return q
}

// Stop begins an orderly stop, or ends the wait of a drain, and returns at once. The first status counts.
func (q *Sequence) Stop(status int) {
	q.endDrain()
	q.begin(status, nil, 0)
}

// Drain is Stop, but first serves the clients until they have left, or for that long.
func (q *Sequence) Drain(wait time.Duration) { q.begin(0, nil, wait) }

// Abort ends the node without stopping its services in order, and returns at once. err is why it could not start.
func (q *Sequence) Abort(status int, err error) {
	q.node.Halt()
	q.mu.Lock()
	q.aborted = true
	q.mu.Unlock()
	q.begin(status, err, 0)
	q.hurryUp()
}

// GiveUp makes a stop that is under way name the cause and what is busy, and end with status 1.
func (q *Sequence) GiveUp(cause error) { q.losePatience(cause) }

// Began is closed when the node begins to drain or to end.
func (q *Sequence) Began() <-chan struct{} { return q.began }

// Begun reports whether the node has begun to drain or to end.
func (q *Sequence) Begun() bool {
	select {
	case <-q.began:
		return true
	default:
		return false
	}
}

// ShutOut reports whether the node takes no more input from its clients.
func (q *Sequence) ShutOut() bool { return q.shutOut.Load() }

// Changed tells the sequence that there is a new service, or that one has other Traits.
func (q *Sequence) Changed() { q.changes.Add(1) }

// Outcome returns the exit status and the hooks as they stand. Both are final once the services have stopped.
func (q *Sequence) Outcome() (status int, hooks Tally) {
	q.mu.Lock()
	defer q.mu.Unlock()
	return q.status, q.tally
}

// Done is closed when the node has ended.
func (q *Sequence) Done() <-chan struct{} { return q.done }

// Wait returns the exit status once the node has ended, and the reason if it could not start.
func (q *Sequence) Wait() (status int, err error) {
	<-q.done
	return q.status, q.err
}

func (q *Sequence) begin(status int, err error, drain time.Duration) {
	q.mu.Lock()
	defer q.mu.Unlock()
	// A drain gives no status, so a stop that ends it still can.
	if !q.hasStatus && drain == 0 {
		q.hasStatus, q.status, q.err = true, cmp.Or(q.status, status), err
	}
	if !q.Begun() {
		q.orderly = !q.aborted
		close(q.began)
		go q.run(drain)
	}
}

func (q *Sequence) run(drain time.Duration) {
	defer close(q.done)
	for _, l := range slices.Backward(q.Listeners.All()) {
		l.StopListening()
	}
	for _, living := range q.node.Services() {
		if s, ok := living.Handler().(Service); ok {
			s.Drain()
		}
	}
	if drain > 0 {
		q.awaitClients(drain)
	}
	deadline := time.Now().Add(q.timeout)
	ctx, cancel := context.WithDeadlineCause(q.hurry, deadline, fmt.Errorf("stop_timeout (%s) has passed", q.timeout))
	defer cancel()
	limit := closeLimit
	if busy := q.stopServices(ctx); busy != nil {
		if q.giveUp(busy, context.Cause(ctx)) {
			limit = abortFlush
		}
		ctx, cancel = context.WithTimeout(context.Background(), abortFlush)
		defer cancel()
	}
	q.node.Halt()
	q.countHooks()
	for _, f := range slices.Backward(q.Flushers.All()) {
		f.Stop(ctx)
	}
	q.closeCore(limit)
	for _, c := range slices.Backward(q.Closers.All()) {
		_ = c.Close() // nobody is left to tell
	}
	q.closeLog(deadline)
}

func (q *Sequence) countClients() (clients int) {
	for _, count := range q.Clients.All() {
		clients += count()
	}
	return clients
}

func (q *Sequence) awaitClients(wait time.Duration) {
	q.log.Log(0, slog.LevelInfo, fmt.Sprintf("draining: %d clients have up to %s to leave", q.countClients(), wait))
	ctx, cancel := context.WithTimeout(q.draining, wait)
	defer cancel()
	if !poll(ctx, clientPoll, func() bool { return q.countClients() == 0 }) {
		q.log.Log(0, slog.LevelInfo, fmt.Sprintf("the drain ends with %d clients left", q.countClients()))
	}
}

// poll returns false if ctx ends before the condition holds.
func poll(ctx context.Context, every time.Duration, condition func() bool) bool {
	for !condition() {
		select {
		case <-ctx.Done():
			return false
		case <-time.After(every):
		}
	}
	return true
}

// giveUp returns false if the node was aborted, which is no failure of the stop.
func (q *Sequence) giveUp(busy *core.Service, cause error) bool {
	q.mu.Lock()
	aborted := q.aborted
	if !aborted {
		q.status = 1
	}
	q.mu.Unlock()
	if aborted {
		return false
	}
	q.log.BypassLogService()
	q.log.Log(busy.Handle(), slog.LevelError,
		fmt.Sprintf("giving up the orderly stop: %v, and service %s is still busy%s", cause, busy, describeBusy(busy)))
	return true
}

func describeBusy(busy *core.Service) string {
	s, ok := busy.Handler().(Service)
	if !ok {
		return ""
	}
	ctx, cancel := context.WithTimeout(context.Background(), abortGrace)
	defer cancel()
	return s.DescribeBusy(ctx)
}

func (q *Sequence) countHooks() {
	tally := Tally{q.Hooks.Returned.Load(), q.Hooks.Raised.Load(), q.Hooks.Lost.Load()}
	for _, living := range q.node.Services() {
		if s, ok := living.Handler().(Service); ok {
			traits := s.Traits()
			tally.NeverRan += int64(traits.StopHooks + traits.DrainHooks)
		}
	}
	q.mu.Lock()
	defer q.mu.Unlock()
	q.tally, q.hasStatus = tally, true
}

func (q *Sequence) closeCore(limit time.Duration) {
	services := q.node.Services()
	closed := make(chan struct{})
	go func() {
		q.node.Close()
		close(closed)
	}()
	kill := time.AfterFunc(abortGrace, func() {
		for _, living := range services {
			if s, ok := living.Handler().(Service); ok {
				s.Break()
			}
		}
	})
	defer kill.Stop()
	select {
	case <-closed:
	case <-time.After(limit):
	}
}

// closeLog waits for a slow reader only until the deadline, and then a moment for the last lines.
func (q *Sequence) closeLog(deadline time.Time) {
	if q.orderly && q.tally.Failed() {
		q.log.Log(0, slog.LevelError, q.tally.String())
	} else if q.orderly {
		q.log.LogRoutine(q.tally.String())
	}
	patience, cancel := context.WithDeadline(q.patience, deadline)
	defer cancel()
	ctx, drop := context.WithCancel(context.Background())
	defer drop()
	defer context.AfterFunc(patience, func() { time.AfterFunc(abortGrace, drop) })()
	q.log.CloseLog(ctx)
}
