// Package debugger lets an editor step through services, by the Debug Adapter Protocol.
//
// The editor talks to an adapter (adapter.go), which launches a program or dials a node's admin port,
// and passes its requests to a Session in that process. Each service is one of the protocol's threads.
//
// While there is something to stop for, each service has a tracker that watches its instructions
// (tracker.go). One that stops keeps its worker and its message, and does the editor's requests
// itself (stop.go), so no other goroutine ever reads its stack or its values.
package debugger

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"net"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/google/go-dap"

	"luanet/luabind/internal/host"
	"luanet/luabind/internal/tool/eval"
)

const (
	// writeLimit keeps an editor that has stopped reading from holding up a service at a log point.
	writeLimit = 10 * time.Second
	// handoverLimit lets an editor that restarts find its last session ended.
	handoverLimit = time.Second
	maxListed     = 200
)

// A Session is one editor's time with a node, or with each node of a test run in turn.
type Session struct {
	outbox
	// peer is the address that attached. It is empty for a launched program, whose use is not logged.
	peer       string
	ctx        context.Context
	end        context.CancelFunc
	configured chan struct{}
	configure  func()
	node       atomic.Pointer[host.Node]
	plan       atomic.Pointer[plan]
	// toldFull is true once the editor knows that no more services can stop.
	toldFull atomic.Bool

	// These are set before there is a plan.
	begun   bool
	noDebug bool
	// lineShift and firstColumn are for an editor that counts from 0.
	lineShift, firstColumn int
	selector               host.Selector
	paths                  paths

	mu      sync.Mutex
	stops   map[int]*stop // by thread
	handles map[int]handle
	lastID  int
}

// An impatient connection closes at a write that fails or takes too long.
type impatient struct{ net.Conn }

func (c impatient) Write(data []byte) (int, error) {
	_ = c.SetWriteDeadline(time.Now().Add(writeLimit))
	count, err := c.Conn.Write(data)
	if err != nil {
		_ = c.Close()
	}
	return count, err
}

func newSession(conn net.Conn, peer string) *Session {
	s := &Session{outbox: outbox{to: impatient{conn}}, peer: peer, configured: make(chan struct{}), stops: map[int]*stop{}, handles: map[int]handle{}}
	s.ctx, s.end = context.WithCancel(context.Background())
	s.configure = sync.OnceFunc(func() { close(s.configured) })
	s.plan.Store(&plan{})
	context.AfterFunc(s.ctx, func() { _ = conn.Close() })
	return s
}

var seat = host.Part[chan struct{}]{New: func(*host.Node) *chan struct{} { return new(make(chan struct{}, 1)) }}

// Attach serves an adapter until it leaves or the node ends. It calls accept unless another editor is attached.
func Attach(node *host.Node, peer string, accept func() (net.Conn, *bufio.Reader, error)) error {
	select {
	case *seat.Of(node) <- struct{}{}:
		defer func() { <-*seat.Of(node) }()
	case <-time.After(handoverLimit):
		return errors.New("another debugger is attached to this node")
	}
	conn, requests, err := accept()
	if err != nil {
		return err
	}
	if tcp, ok := conn.(*net.TCPConn); ok {
		// Services wait for an editor whose machine has vanished until these probes fail.
		_ = tcp.SetKeepAliveConfig(net.KeepAliveConfig{Enable: true, Idle: 5 * time.Second, Interval: 5 * time.Second, Count: 3})
	}
	s := newSession(conn, peer)
	defer s.Follow(node)()
	s.record(nil, "attached")
	defer s.record(nil, "left")
	s.serve(requests)
	return nil
}

// Follow makes node the one that is debugged. A launched one stops when the editor leaves.
func (s *Session) Follow(node *host.Node) (undo func()) {
	s.node.Store(node)
	undoOpen := node.On.Open.Add(func(service *host.Service) {
		if s.plan.Load().needsWatching(service) && (s.selector.Matches(service) || s.selector.IsLocalName()) {
			s.track(service).watch()
		}
	})
	undoFault := node.On.Fault.Add(s.faulted)
	go func() {
		select {
		case <-node.Stopping.Done():
			if s.peer != "" {
				s.end()
			}
		case <-s.ctx.Done():
			if s.peer == "" {
				node.Stopping.Stop(0)
			}
		}
	}()
	return func() {
		undoOpen()
		undoFault()
	}
}

func (s *Session) record(service *host.Service, format string, args ...any) {
	if s.peer != "" {
		eval.Record(s.node.Load(), service, "debugger at %s %s", s.peer, fmt.Sprintf(format, args...))
	}
}

// with gives a handler its arguments.
func with[A any](handler func(*Session, A) (any, error)) func(*Session, *request) {
	return func(s *Session, r *request) {
		var arguments A
		if err := r.decode(&arguments); err != nil {
			s.reply(r, nil, err)
			return
		}
		body, err := handler(s, arguments)
		s.reply(r, body, err)
	}
}

var handlers = map[string]func(*Session, *request){
	"initialize": with((*Session).initialize), "launch": (*Session).begin, "attach": (*Session).begin,
	"setBreakpoints": with((*Session).setBreakpoints), "setExceptionBreakpoints": with((*Session).setExceptionBreakpoints),
	"configurationDone": func(s *Session, r *request) {
		s.reply(r, nil, nil)
		s.configure()
	},
	"threads": with((*Session).threads), "pause": (*Session).pause,
	"continue": goOn(running), "next": goOn(steppingOver), "stepIn": goOn(steppingIn), "stepOut": goOn(steppingOut),
	"stackTrace": with((*Session).stackTrace), "exceptionInfo": with((*Session).exceptionInfo), "scopes": with((*Session).scopes),
	"variables": with((*Session).variables), "setVariable": with((*Session).setVariable), "evaluate": with((*Session).evaluate),
}

func (s *Session) serve(requests *bufio.Reader) {
	defer s.end()
	defer s.plan.Store(&plan{ended: true})
	for {
		r, err := readRequest(requests)
		if err != nil {
			return
		}
		if opens := r.Command == "initialize" || r.Command == "launch" || r.Command == "attach"; handlers[r.Command] == nil {
			s.reply(r, nil, fmt.Errorf("luanet has no request %q", r.Command))
		} else if opens == s.begun {
			s.reply(r, nil, fmt.Errorf("%s is out of order", r.Command))
		} else {
			handlers[r.Command](s, r)
		}
	}
}

func (s *Session) initialize(args struct{ LinesStartAt1, ColumnsStartAt1 *bool }) (any, error) {
	if args.LinesStartAt1 != nil && !*args.LinesStartAt1 {
		s.lineShift = -1
	}
	if args.ColumnsStartAt1 == nil || *args.ColumnsStartAt1 {
		s.firstColumn = 1
	}
	return capabilities, nil
}

func (s *Session) begin(r *request) {
	var args struct {
		Service, LocalRoot, RemoteRoot string
		NoDebug                        bool
	}
	err := r.decode(&args)
	if s.reply(r, nil, err); err != nil {
		return
	}
	s.begun, s.noDebug, s.selector = true, args.NoDebug, host.ParseSelector(args.Service)
	s.paths.localRoot, s.paths.remoteRoot = args.LocalRoot, args.RemoteRoot
	if node := s.node.Load(); node != nil && len(s.selected()) == 0 {
		s.say("no service matches %q yet", args.Service)
	}
	s.event("initialized", nil)
}

func (s *Session) selected() (services []*host.Service) {
	if node := s.node.Load(); node != nil {
		services = slices.DeleteFunc(node.LuaServices(), func(service *host.Service) bool { return !s.selector.Matches(service) })
	}
	return services
}

// threadOf leaves out the harbor, since the protocol's numbers have 31 bits.
func threadOf(service *host.Service) int { return int(service.Handle() & 0xffffff) }

// threads lists the services that are stopped, and the first of the project's others.
func (s *Session) threads(struct{}) (any, error) {
	threads, others := []dap.Thread{}, 0
	for _, service := range s.selected() {
		if s.stopOf(threadOf(service)) == nil {
			if service.IsSystem() || others == maxListed {
				continue
			}
			others++
		}
		threads = append(threads, dap.Thread{Id: threadOf(service), Name: service.Label() + " " + service.Handle().String()})
	}
	return dap.ThreadsResponseBody{Threads: threads}, nil
}

// pause takes effect at the next line of the project's code, which an idle service reaches with its next message.
func (s *Session) pause(r *request) {
	var args dap.PauseArguments
	err, services := r.decode(&args), s.selected()
	at := slices.IndexFunc(services, func(service *host.Service) bool { return threadOf(service) == args.ThreadId })
	if err == nil && at < 0 {
		err = errors.New("that service has ended")
	}
	if s.reply(r, nil, err); err != nil || s.stopOf(args.ThreadId) != nil {
		return
	}
	service := services[at]
	if !service.Stats().Running {
		s.say("%s is idle, and will stop when it next runs", service.Label())
	}
	service.Soon(func() { s.track(service).proceed(pausing, nil) })
}
