package cluster

import (
	"context"
	"maps"
	"slices"

	"luanet/core"
)

// A barrier is the payload of a message that a relay acknowledges by closing it.
type barrier chan struct{}

// spawnRelay starts a service that turns messages into frames. It expects mu to be held.
func (c *Cluster) spawnRelay(name string, handle func(*core.Message)) (*core.Service, error) {
	service, err := c.node.Spawn(name, core.HandlerFunc(func(_ *core.Worker, m *core.Message) {
		if reached, ok := m.Payload.(barrier); ok {
			close(reached)
		} else {
			handle(m)
		}
	}))
	if err == nil {
		c.relays[service.Handle()] = struct{}{}
	}
	return service, err
}

// drainRelays waits until the relays have handled what is in their mailboxes.
func (c *Cluster) drainRelays(ctx context.Context) {
	c.mu.Lock()
	relays := slices.Collect(maps.Keys(c.relays))
	c.mu.Unlock()
	for _, relay := range relays {
		c.drain(ctx, relay)
	}
}

func (c *Cluster) drain(ctx context.Context, relay core.Handle) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer c.node.Watch(relay, cancel)()
	reached := make(barrier)
	m := core.NewMessage(0, core.TypeSystem, 0, reached, 0)
	if c.node.Send(relay, &m) == nil {
		select {
		case <-reached:
		case <-ctx.Done():
		}
	}
}

// refuse answers a request that a relay has no use for.
func (c *Cluster) refuse(relay core.Handle, m *core.Message, reason string) {
	if m.IsRequest() {
		c.node.Fail(relay, m.Source, m.Session, &core.Failure{Reason: reason})
	}
}
