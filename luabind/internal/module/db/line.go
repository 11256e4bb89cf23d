// Package db holds what the database modules share: the queue that makes a
// connection one ordered session, and the way to reach a server.
package db

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"time"

	lua "github.com/yuin/gopher-lua"

	"luanet/core"
	"luanet/luabind/internal/host"
	"luanet/luabind/internal/lua/vm"
)

const (
	// overloadBytes of waiting requests call the connection's overload function, as in skynet.
	overloadBytes = 1 << 20
	// maxQueuedBytes of waiting requests make the next one raise. Each counts for requestBytes at least.
	maxQueuedBytes = 1 << 30
	requestBytes   = 256
	// A closed connection goes on with the writes that nobody waits for, until one takes this long.
	stallTime = 10 * time.Second
)

var errClosed = errors.New("the connection is closed")

// A Lost says that a connection broke during a request, which may or may not have taken effect.
type Lost struct{ Cause error }

func (l Lost) Error() string { return "the connection was lost during a request: " + l.Cause.Error() }

// ErrTransactionLost is for a connection that was dropped while idle, with a transaction open.
var ErrTransactionLost = errors.New("the connection was lost, and with it the open transaction")

// A Request is one piece of work for a Server.
type Request struct {
	Work   any
	Result any
	// Err is a failure of the connection. It also fails every request behind this one, which may depend on it.
	Err error

	size    int
	session int32 // zero if nobody waits
}

// A Server does the work of one connection. One goroutine at a time calls it.
type Server interface {
	// Serve settles one or more of the first requests, and returns how many. ctx ends with the connection.
	Serve(ctx context.Context, waiting []*Request) int
	Close()
}

// A Job is the Work of a server that takes one request at a time.
type Job func(ctx context.Context) (any, error)

// Jobs is the Serve of such a server.
type Jobs struct{}

// Serve is part of Server.
func (Jobs) Serve(ctx context.Context, waiting []*Request) int {
	waiting[0].Result, waiting[0].Err = waiting[0].Work.(Job)(ctx)
	return 1
}

// A Line passes a service's requests to a Server in order. It has a goroutine only while it has work.
type Line struct {
	label    string
	service  *host.Service
	server   Server
	overload lua.LValue
	ctx      context.Context
	cancel   func()
	forget   func()

	mu                       sync.Mutex
	waiting                  []*Request
	bytes, unawaited         int
	busy, closed, overloaded bool
	stall                    *time.Timer // set if it was closed with unawaited writes
}

// NewLine returns a line that closes with L's service. overload may be LNil.
func NewLine(L *lua.LState, label string, server Server, overload lua.LValue) *Line {
	l := &Line{label: label, service: host.Of(L), server: server, overload: overload}
	l.ctx, l.cancel = context.WithCancel(context.Background())
	all := linesOf.Of(l.service.Node())
	all.lines.Store(l, nil)
	all.ended.Add(1)
	l.mu.Lock() // in case the service has been killed
	defer l.mu.Unlock()
	stop := context.AfterFunc(l.service.Context(), l.Close)
	l.forget = func() {
		stop()
		all.lines.Delete(l)
		all.ended.Done()
	}
	return l
}

// openLines lets a node end only after its queued writes.
type openLines struct {
	lines sync.Map
	ended sync.WaitGroup
}

var linesOf = host.Part[openLines]{New: func(n *host.Node) *openLines {
	all := &openLines{}
	n.Stopping.Closers.Add(all)
	return all
}}

func (o *openLines) Close() error {
	for line := range o.lines.Range {
		line.(*Line).Close()
	}
	o.ended.Wait()
	return nil
}

// References is for the sweep.
func (l *Line) References(visit func(lua.LValue)) { visit(l.overload) }

// Logf writes a warning about the connection. Any goroutine may call it.
func (l *Line) Logf(format string, args ...any) {
	l.service.Logf(slog.LevelWarn, "%s: "+format, append([]any{l.label}, args...)...)
}

// Do suspends the running task until the work is done, and raises if the connection fails.
func (l *Line) Do(L *lua.LState, work any, size int) any {
	r := &Request{Work: work, size: size}
	reply := l.service.Request(L, func(session int32) {
		r.session = session
		l.add(L, r)
	})
	if reply.Failure != nil {
		l.service.RaiseFailure(l.label, lua.LNil, reply.Failure)
	}
	if r.Err != nil {
		Raise(L, l.label, r.Err)
	}
	return r.Result
}

// Send queues work that nobody waits for. A failure goes to the log.
func (l *Line) Send(L *lua.LState, work any, size int) { l.add(L, &Request{Work: work, size: size}) }

// Raise raises a connection's failure. Programs know a lost one by skynet's error object, so its cause is logged.
func Raise(L *lua.LState, label string, err error) {
	var unreachable connectError
	if errors.As(err, &unreachable) {
		vm.Raise(L, "%s", unreachable.Error())
	}
	if !errors.As(err, &Lost{}) {
		vm.Raise(L, "%s: %v", label, err)
	}
	host.Of(L).Logf(slog.LevelWarn, "%s: %v", label, err)
	channel := vm.Apply(L, vm.GetString(vm.RuntimeOf(L).Globals, "require"), lua.LString("skynet.socketchannel"))
	vm.Throw(vm.Index(L, channel, lua.LString("error")))
}

func (l *Line) add(L *lua.LState, r *Request) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.closed {
		vm.Raise(L, "%s: %v", l.label, errClosed)
	}
	if l.bytes > maxQueuedBytes {
		vm.Raise(L, "%s: over %d MiB of requests are waiting", l.label, maxQueuedBytes>>20)
	}
	r.size += requestBytes
	l.waiting, l.bytes = append(l.waiting, r), l.bytes+r.size
	if r.session == 0 {
		l.unawaited++
	}
	if l.bytes > overloadBytes && l.busy {
		l.setOverloaded(true)
	}
	if !l.busy {
		l.busy = true
		go l.work(l.service.Node().Core.HoldClock())
	}
}

// setOverloaded needs mu.
func (l *Line) setOverloaded(overloaded bool) {
	if l.overloaded != overloaded && l.overload != lua.LNil {
		l.overloaded = overloaded
		l.service.Post(func(s *host.Service) { s.Fork(l.overload, lua.LBool(overloaded)) })
	}
}

func (l *Line) work(releaseClock func()) {
	defer releaseClock()
	l.mu.Lock()
	for len(l.waiting) > 0 {
		waiting := l.waiting
		l.mu.Unlock()
		served := l.serve(waiting)
		l.mu.Lock()
		l.settle(served)
	}
	l.waiting, l.busy = nil, false
	l.setOverloaded(false)
	closed := l.closed
	l.mu.Unlock()
	if closed {
		l.end()
	}
}

// serve turns a panic in a driver into the end of this connection, not of the node.
func (l *Line) serve(waiting []*Request) (served int) {
	if l.ctx.Err() != nil {
		waiting[0].Err = errClosed
		return 1
	}
	defer func() {
		if cause := recover(); cause != nil {
			waiting[0].Err, served = fmt.Errorf("internal error: %v", cause), 1
			l.Close()
		}
	}()
	return l.server.Serve(l.ctx, waiting)
}

// settle answers the first requests. It needs mu.
func (l *Line) settle(count int) {
	failure, dropped := l.waiting[count-1].Err, 0
	if failure != nil {
		for _, r := range l.waiting[count:] {
			r.Err = failure
		}
		count = len(l.waiting)
	}
	for _, r := range l.waiting[:count] {
		l.bytes -= r.size
		if r.session != 0 {
			m := core.NewMessage(0, core.TypeResponse, r.session, "", 0)
			_ = l.service.Node().Core.Send(l.service.Handle(), &m) // the service may be gone
		} else if l.unawaited--; r.Err != nil {
			dropped++
		}
	}
	if dropped > 0 {
		l.Logf("%d writes that nobody waits for have failed: %v", dropped, failure)
	}
	clear(l.waiting[:count])
	l.waiting = l.waiting[count:]
	if l.closed && l.unawaited == 0 {
		l.cancel()
	} else if l.closed {
		l.stall.Reset(stallTime)
	}
}

// Close fails the requests that tasks wait for, once the others are done. Any goroutine may call it.
func (l *Line) Close() {
	l.mu.Lock()
	defer l.mu.Unlock()
	switch {
	case l.closed:
	case !l.busy:
		go l.end()
	case l.unawaited == 0:
		l.cancel()
	default:
		l.stall = time.AfterFunc(stallTime, l.cancel)
	}
	l.closed = true
}

func (l *Line) end() {
	l.server.Close()
	l.cancel()
	l.forget()
}
