package host

import (
	"context"
	"sync/atomic"
	"time"

	lua "github.com/yuin/gopher-lua"

	"luanet/core"
	"luanet/luabind/internal/host/pack"
	"luanet/luabind/internal/lua/sweep"
	"luanet/luabind/internal/lua/vm"
)

// A Service is a Lua service.
type Service struct {
	node   *Node
	core   *core.Service
	handle core.Handle
	rt     *vm.Runtime
	meter  *sweep.Meter

	// These are set while a worker runs the service.
	worker  *core.Worker
	spares  *workerSpares
	running *task
	polls   pollState

	// heardAt is one more than the tick of a ward's last request or send, and zero in any other service.
	heardAt   int64
	protocols []*protocol
	sessions  sessionTable
	sleepers  map[lua.LValue]*task // by token
	woken     queue[lua.LValue]    // tokens
	failed    queue[*task]
	forks     queue[*task]
	responses []*response
	readings  readings

	launch   launchState
	loading  moduleState
	memory   memoryState
	control  control
	standing standing
	rare     *rareState
	// intercepts is true while messages need more than the usual dispatch. See dispatchSpecially.
	intercepts bool
	exited     bool
	faults     atomic.Int64
	waiting    atomic.Int64 // tasks, when Glance last counted them
}

// rareState is what most services never need.
type rareState struct {
	callback                        lua.LValue
	deferred                        []core.Message
	unknownRequest, unknownResponse lua.LValue
	trace                           traceState
	record                          *recorder
	stop                            stopState
	hold                            hold
	watches                         map[*func()]struct{}
	ctx                             context.Context
	cancel                          context.CancelFunc
}

func (s *Service) rarely() *rareState {
	if s.rare == nil {
		s.rare = &rareState{}
	}
	return s.rare
}

// Of returns the service that L runs in.
func Of(L *lua.LState) *Service { return vm.RuntimeOf(L).Host.(*Service) }

// Node returns the service's node. Any goroutine may call it.
func (s *Service) Node() *Node { return s.node }

// Handle returns the service's address. Any goroutine may call it.
func (s *Service) Handle() core.Handle { return s.handle }

// Name returns the name that the service was launched by. Any goroutine may call it.
func (s *Service) Name() string { return s.core.Name() }

// Stats returns the service's activity. Any goroutine may call it.
func (s *Service) Stats() core.Stats { return s.node.Core.Stats(s.core) }

func (s *Service) String() string { return s.core.String() }

// Runtime returns the service's Lua universe.
func (s *Service) Runtime() *vm.Runtime { return s.rt }

// Context ends when the service does.
func (s *Service) Context() context.Context {
	rare := s.rarely()
	if rare.ctx == nil {
		rare.ctx, rare.cancel = context.WithCancel(context.Background())
	}
	return rare.ctx
}

// Now is part of vm.Host.
func (s *Service) Now() time.Time { return s.node.Core.Time() }

// Pointers is for package pack.
func (s *Service) Pointers() *pack.Pointers { return &s.node.pointers }

// References shows the sweep what the service holds for Lua.
func (s *Service) References(visit func(lua.LValue)) {
	visitSet := func(values ...lua.LValue) {
		for _, value := range values {
			if value != nil {
				visit(value)
			}
		}
	}
	for _, p := range s.protocols {
		visit(p.class)
	}
	for t := range s.tasks() {
		visit(&t.thread)
	}
	visitSet(s.woken.items()...)
	visitSet(s.launch.inits...)
	if rare := s.rare; rare != nil {
		visitSet(rare.callback, rare.unknownRequest, rare.unknownResponse)
		visitSet(rare.stop.references()...)
	}
}

// A handler is the side of a Service that the core sees.
type handler Service

func (h *handler) Attach(living *core.Service) { h.core, h.handle = living, living.Handle() }

func (h *handler) Handle(w *core.Worker, m *core.Message) {
	s := (*Service)(h)
	s.enter(w)
	if do, isAction := m.Payload.(action); isAction {
		do(s)
	} else if s.intercepts || !s.node.On.Message.Empty() {
		s.dispatchObserved(m)
	} else {
		// This is dispatch, less one frame; see route.
		if t := s.route(m); t != nil && !s.settle(t, t.thread.Run()) {
			s.forkAfterFault()
		}
		s.runReady()
	}
}

func (h *handler) Release(w *core.Worker) {
	s := (*Service)(h)
	s.enter(w)
	s.release()
}

func (h *handler) Stalled() { (*Service)(h).stalled() }

func (s *Service) enter(w *core.Worker) {
	s.polls = pollState{}
	if s.worker != w {
		s.worker, s.spares = w, sparesOf(w)
		s.rt.Pool = &s.spares.pool
	}
}
