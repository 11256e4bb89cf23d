package host

import (
	"context"
	"log/slog"
	"slices"
	"sync"
	"time"

	lua "github.com/yuin/gopher-lua"

	"luanet/core"
	"luanet/luabind/internal/lua/vm"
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

type shutdown struct {
	// hurry ends when the node is to wait for no service any more.
	hurry   context.Context
	hurryUp context.CancelFunc
	done    chan struct{}

	mu             sync.Mutex
	begun, aborted bool
	status         int
	err            error
}

func (d *shutdown) init() {
	d.hurry, d.hurryUp = context.WithCancel(context.Background())
	d.done = make(chan struct{})
}

// Stop begins an orderly stop, and returns at once. The first status counts.
func (n *Node) Stop(status int) { n.end(func(d *shutdown) { d.status = status }) }

// Abort ends the node without stopping its services in order, and returns at once.
func (n *Node) Abort(status int) { n.abort(status, nil) }

// failStart aborts, unless the node is stopping anyway, which makes launches fail.
func (n *Node) failStart(err error) {
	if !n.Stopping() {
		n.abort(1, err)
	}
}

func (n *Node) abort(status int, err error) {
	n.Core.Halt()
	d := &n.shutdown
	d.mu.Lock()
	d.aborted = true
	d.mu.Unlock()
	n.end(func(d *shutdown) { d.status, d.err = status, err })
	d.hurryUp()
}

// GiveUpStop makes a stop that is under way name what is busy, and end with status 1.
func (n *Node) GiveUpStop() { n.shutdown.hurryUp() }

// Stopping reports whether the node has begun to end.
func (n *Node) Stopping() bool {
	n.shutdown.mu.Lock()
	defer n.shutdown.mu.Unlock()
	return n.shutdown.begun
}

// Status returns the exit status as it stands. It is final once the services have stopped.
func (n *Node) Status() int {
	n.shutdown.mu.Lock()
	defer n.shutdown.mu.Unlock()
	return n.shutdown.status
}

// Done is closed when the node has ended.
func (n *Node) Done() <-chan struct{} { return n.shutdown.done }

// Wait returns the exit status once the node has ended, and the reason if it could not start.
func (n *Node) Wait() (status int, err error) {
	<-n.shutdown.done
	return n.shutdown.status, n.shutdown.err
}

func (n *Node) end(first func(*shutdown)) {
	d := &n.shutdown
	d.mu.Lock()
	defer d.mu.Unlock()
	if !d.begun {
		d.begun = true
		first(d)
		go n.runShutdown()
	}
}

func (n *Node) runShutdown() {
	d := &n.shutdown
	defer close(d.done)
	defer n.log.out.Close()
	ctx, cancel := context.WithTimeout(d.hurry, n.options.StopTimeout)
	defer cancel()
	n.shared.stopListening()
	if busy := n.stopServices(ctx); busy != nil {
		n.giveUp(busy)
		ctx, cancel = context.WithTimeout(context.Background(), abortFlush)
		defer cancel()
	}
	n.Core.Halt()
	n.shared.stop(ctx)
	n.closeCore()
	n.shared.close()
}

// stopServices returns the service that it was waiting for when ctx ended, or nil.
func (n *Node) stopServices(ctx context.Context) *core.Service {
	for {
		// Stop hooks may launch more.
		services := n.Core.Services()
		if users := slices.DeleteFunc(slices.Clone(services), isSystem); len(users) > 0 {
			services = users
		} else if len(services) == 0 {
			return nil
		}
		for _, living := range slices.Backward(services) {
			if ctx.Err() != nil || !n.stopService(ctx, living) {
				return living
			}
		}
	}
}

func isSystem(living *core.Service) bool {
	s := luaService(living)
	return s == nil || s.launch.system
}

func (n *Node) stopService(ctx context.Context, living *core.Service) bool {
	gone := make(chan struct{})
	defer n.Core.Watch(living.Handle(), func() { close(gone) })()
	if s := luaService(living); s != nil {
		s.Post((*Service).beginStop)
	} else if stopper, ok := living.Handler().(interface{ StopInOrder() }); ok {
		stopper.StopInOrder()
	} else {
		n.Core.Retire(living.Handle())
	}
	notice := time.AfterFunc(slowStop, func() {
		n.Log(living.Handle(), slog.LevelInfo, "the stop is waiting for service "+living.String()+"; a second signal gives up")
	})
	defer notice.Stop()
	select {
	case <-gone:
		return true
	case <-ctx.Done():
		return false
	}
}

func (n *Node) giveUp(busy *core.Service) {
	d := &n.shutdown
	d.mu.Lock()
	aborted := d.aborted
	if !aborted {
		d.status = 1
	}
	d.mu.Unlock()
	if aborted {
		return
	}
	n.log.service.Store(0)
	report := ""
	if s := luaService(busy); s != nil {
		ctx, cancel := context.WithTimeout(context.Background(), abortGrace)
		defer cancel()
		s.Inspect(ctx, func(s *Service) { report = s.describeBusy() })
	}
	n.Log(busy.Handle(), slog.LevelError, "giving up the orderly stop: service "+busy.String()+" is still busy"+report)
}

func (n *Node) closeCore() {
	services := n.LuaServices()
	closed := make(chan struct{})
	go func() {
		n.Core.Close()
		close(closed)
	}()
	kill := time.AfterFunc(abortGrace, func() {
		for _, s := range services {
			s.control.killed.Store(true)
			s.control.signal()
		}
	})
	defer kill.Stop()
	select {
	case <-closed:
	case <-time.After(closeLimit):
	}
}

func luanetStop(L *lua.LState) int {
	status := vm.Opt(L, 1, vm.CheckInteger, 0)
	if status < 0 || status > 255 {
		vm.ArgError(L, 1, "exit status %d is outside 0 to 255", status)
	}
	Of(L).node.Stop(int(status))
	return 0
}

func coreAbort(L *lua.LState) int {
	Of(L).node.Abort(int(vm.Opt(L, 1, vm.CheckInteger, 0)))
	return 0
}
