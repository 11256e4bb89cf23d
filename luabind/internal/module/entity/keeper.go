package entity

import (
	"math"
	"sync"

	"luanet/core"
)

const keeperName = "entities"

// The keeper is the one service that all entities of a node share. It gets their
// timers, so that those follow a test's clock, and in a cluster what other nodes send.
type keeper struct {
	node   *core.Node
	handle core.Handle
	// receive gets the requests of other nodes.
	receive func(m *core.Message)

	mu      sync.Mutex
	last    int32
	waiting map[int32]answerable
}

// An answerable waits for one response or error.
type answerable interface{ answered(m *core.Message) }

func newKeeper(node *core.Node) *keeper {
	k := &keeper{node: node, waiting: map[int32]answerable{}}
	// It fails only on a node that has stopped, where nothing is delivered anyway.
	if service, err := node.Spawn(keeperName, k); err == nil {
		service.SetMailboxLimit(0)
		k.handle = service.Handle()
	}
	return k
}

// expect returns the session for which waiter is to be told.
func (k *keeper) expect(waiter answerable) int32 {
	k.mu.Lock()
	defer k.mu.Unlock()
	for {
		if k.last = k.last%math.MaxInt32 + 1; k.waiting[k.last] == nil {
			k.waiting[k.last] = waiter
			return k.last
		}
	}
}

// forget returns who was waiting, or nil.
func (k *keeper) forget(session int32) answerable {
	k.mu.Lock()
	defer k.mu.Unlock()
	waiter := k.waiting[session]
	delete(k.waiting, session)
	return waiter
}

func (k *keeper) Handle(_ *core.Worker, m *core.Message) {
	switch kind := m.Type(); {
	case kind == core.TypeResponse || kind == core.TypeError:
		if waiter := k.forget(m.Session); waiter != nil {
			waiter.answered(m)
		}
	case kind == core.TypeLua && k.receive != nil:
		k.receive(m)
	default:
		k.fail(m, "", "takes no requests")
	}
}

// fail tells the sender of m, if that waits.
func (k *keeper) fail(m *core.Message, callee, reason string) {
	if m.IsRequest() {
		k.node.Fail(k.handle, m.Source, m.Session, &core.Failure{Callee: callee, Reason: reason})
	}
}

func (k *keeper) respond(to core.Handle, session int32, payload any, size int) {
	m := core.NewMessage(k.handle, core.TypeResponse, session, payload, size)
	_ = k.node.Send(to, &m) // the caller may be gone
}
