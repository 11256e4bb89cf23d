// Package stopping ends a node: it closes the listeners, stops the services in order, flushes
// what they left queued, and closes the rest. It knows no Lua.
package stopping

import (
	"context"
	"io"
	"log/slog"
	"slices"
	"sync"
	"time"

	"luanet/core"
	"luanet/luabind/internal/host/listener"
)

const (
	// abortGrace lets running handlers end by themselves, such as the one that called skynet.abort.
	abortGrace = 200 * time.Millisecond
	// abortFlush is how long an aborted node tries to write out what is queued.
	abortFlush = time.Second
	// slowStop is when whoever pressed Ctrl-C would begin to wonder.
	slowStop = 3 * time.Second
	// closeLimit bounds the wait for a handler that is stuck outside Lua.
	closeLimit = 5 * time.Second
)

// A Service is the handler of a service that runs users' code.
type Service interface {
	core.OrderlyHandler
	// IsSystem reports whether the node runs it for its own needs. Those stop last.
	IsSystem() bool
	// DescribeBusy says what holds up its stop, in lines that each begin with a line break.
	DescribeBusy(ctx context.Context) string
	// Break ends the handler that it is running.
	Break()
}

// A Listener frees its ports before any service stops.
type Listener interface{ StopListening() }

// A Flusher writes out what is queued once the services have stopped, until ctx ends.
type Flusher interface{ Stop(ctx context.Context) }

// A Sequence ends one node. Any goroutine may call its methods.
type Sequence struct {
	// Each list is called newest first, and Closers when no service runs any more.
	Listeners listener.List[Listener]
	Flushers  listener.List[Flusher]
	Closers   listener.List[io.Closer]

	node    *core.Node
	timeout time.Duration
	log     Log
	// hurry ends when the node is to wait for no service any more.
	hurry   context.Context
	hurryUp context.CancelFunc
	done    chan struct{}

	mu             sync.Mutex
	begun, aborted bool
	status         int
	err            error
}

// A Log takes the sequence's lines.
type Log interface {
	Log(source core.Handle, level slog.Level, text string)
	// BypassLogService sends later lines straight to the output.
	BypassLogService()
}

// New returns the sequence of a node whose orderly stop may take that long.
func New(node *core.Node, timeout time.Duration, log Log) *Sequence {
	q := &Sequence{node: node, timeout: timeout, log: log, done: make(chan struct{})}
	q.hurry, q.hurryUp = context.WithCancel(context.Background())
	return q
}

// Stop begins an orderly stop, and returns at once. The first status counts.
func (q *Sequence) Stop(status int) { q.begin(status, nil) }

// Abort ends the node without stopping its services in order, and returns at once. err is why it could not start.
func (q *Sequence) Abort(status int, err error) {
	q.node.Halt()
	q.mu.Lock()
	q.aborted = true
	q.mu.Unlock()
	q.begin(status, err)
	q.hurryUp()
}

// GiveUp makes a stop that is under way name what is busy, and end with status 1.
func (q *Sequence) GiveUp() { q.hurryUp() }

// Begun reports whether the node has begun to end.
func (q *Sequence) Begun() bool {
	q.mu.Lock()
	defer q.mu.Unlock()
	return q.begun
}

// Status returns the exit status as it stands. It is final once the services have stopped.
func (q *Sequence) Status() int {
	q.mu.Lock()
	defer q.mu.Unlock()
	return q.status
}

// Done is closed when the node has ended.
func (q *Sequence) Done() <-chan struct{} { return q.done }

// Wait returns the exit status once the node has ended, and the reason if it could not start.
func (q *Sequence) Wait() (status int, err error) {
	<-q.done
	return q.status, q.err
}

func (q *Sequence) begin(status int, err error) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if !q.begun {
		q.begun, q.status, q.err = true, status, err
		go q.run()
	}
}

func (q *Sequence) run() {
	defer close(q.done)
	ctx, cancel := context.WithTimeout(q.hurry, q.timeout)
	defer cancel()
	for _, l := range slices.Backward(q.Listeners.All()) {
		l.StopListening()
	}
	if busy := q.stopServices(ctx); busy != nil {
		q.giveUp(busy)
		ctx, cancel = context.WithTimeout(context.Background(), abortFlush)
		defer cancel()
	}
	q.node.Halt()
	for _, f := range slices.Backward(q.Flushers.All()) {
		f.Stop(ctx)
	}
	q.closeCore()
	for _, c := range slices.Backward(q.Closers.All()) {
		_ = c.Close() // nobody is left to tell
	}
}

// stopServices returns the service that it was waiting for when ctx ended, or nil.
func (q *Sequence) stopServices(ctx context.Context) *core.Service {
	for {
		// Stop hooks may launch more.
		services := q.node.Services()
		if users := slices.DeleteFunc(slices.Clone(services), isSystem); len(users) > 0 {
			services = users
		} else if len(services) == 0 {
			return nil
		}
		for _, living := range slices.Backward(services) {
			if ctx.Err() != nil || !q.stopService(ctx, living) {
				return living
			}
		}
	}
}

func isSystem(living *core.Service) bool {
	s, ok := living.Handler().(Service)
	return !ok || s.IsSystem()
}

func (q *Sequence) stopService(ctx context.Context, living *core.Service) bool {
	gone := make(chan struct{})
	defer q.node.Watch(living.Handle(), func() { close(gone) })()
	if stopper, ok := living.Handler().(core.OrderlyHandler); ok {
		stopper.StopInOrder()
	} else {
		q.node.Retire(living.Handle())
	}
	notice := time.AfterFunc(slowStop, func() {
		q.log.Log(living.Handle(), slog.LevelInfo, "the stop is waiting for service "+living.String()+"; a second signal gives up")
	})
	defer notice.Stop()
	select {
	case <-gone:
		return true
	case <-ctx.Done():
		return false
	}
}

func (q *Sequence) giveUp(busy *core.Service) {
	q.mu.Lock()
	aborted := q.aborted
	if !aborted {
		q.status = 1
	}
	q.mu.Unlock()
	if aborted {
		return
	}
	q.log.BypassLogService()
	report := ""
	if s, ok := busy.Handler().(Service); ok {
		ctx, cancel := context.WithTimeout(context.Background(), abortGrace)
		defer cancel()
		report = s.DescribeBusy(ctx)
	}
	q.log.Log(busy.Handle(), slog.LevelError, "giving up the orderly stop: service "+busy.String()+" is still busy"+report)
}

func (q *Sequence) closeCore() {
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
	case <-time.After(closeLimit):
	}
}
