package cluster

import "luanet/core"

// A relay is a service that turns messages into frames: an agent or a proxy.
type relay struct {
	node   *core.Node
	self   core.Handle
	handle func(r *relay, m *core.Message)
}

// stopMark is the payload of the last message that a relay handles.
type stopMark struct{}

func (r *relay) Attach(s *core.Service) { r.self = s.Handle() }

func (r *relay) Handle(_ *core.Worker, m *core.Message) {
	if _, last := m.Payload.(stopMark); last {
		r.node.Retire(r.self)
	} else {
		r.handle(r, m)
	}
}

var _ core.OrderlyHandler = (*relay)(nil)

// StopInOrder retires the relay once it has passed on what is in its mailbox.
func (r *relay) StopInOrder() {
	m := core.NewMessage(0, core.TypeSystem, 0, stopMark{}, 0)
	_ = r.node.Send(r.self, &m) // it may have gone already
}

// refuse answers a request that the relay has no use for.
func (r *relay) refuse(m *core.Message, reason string) {
	if m.IsRequest() {
		r.node.Fail(r.self, m.Source, m.Session, &core.Failure{Reason: reason})
	}
}

func (c *Cluster) spawnRelay(name string, handle func(*relay, *core.Message)) (core.Handle, error) {
	service, err := c.node.Spawn(name, &relay{node: c.node, handle: handle})
	if err != nil {
		return 0, err
	}
	return service.Handle(), nil
}
