package cluster

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"luanet/core"
	"luanet/core/cluster/internal/link"
	"luanet/core/cluster/internal/wire"
)

// An agent is one incoming link, and the service that its requests appear to come
// from. They keep the peer's sessions, so a reply needs no table to find its way back.
type agent struct {
	cluster *Cluster
	remote  string
	link    *link.Link
	decoder *wire.RequestDecoder
	request wire.Request
	self    core.Handle
}

// serve runs an incoming link until it ends, and returns why.
func (c *Cluster) serve(stream *link.Stream) error {
	a := &agent{cluster: c, remote: stream.RemoteAddr().String(), decoder: wire.NewRequestDecoder(c.network.MaxMessage)}
	a.link = c.network.New(a)
	cause := a.link.Run(func(context.Context) (*link.Stream, error) {
		var err error
		if a.self, err = c.spawnRelay("clusteragent", a.handle); err != nil {
			return nil, err
		}
		// The answers that it has queued still go out.
		c.node.Watch(a.self, func() { a.link.Finish(link.ErrStopped) })
		return stream, nil
	})
	c.node.Retire(a.self)
	return cause
}

func (a *agent) Receive(body []byte) error {
	complete, err := a.decoder.Decode(body, &a.request)
	if !complete {
		return err
	}
	a.link.MessagesIn.Add(1)
	r := &a.request
	if refusal := a.deliver(r); refusal != "" {
		a.answer(wire.Answer{Session: r.Session, Failed: true, Payload: refusal})
	}
	r.Payload = ""
	// A peer that does not read its answers gets no more of them made.
	a.link.AwaitRoom()
	return nil
}

// deliver returns the text of an error answer, if the request is due one.
func (a *agent) deliver(r *wire.Request) (refusal string) {
	c := a.cluster
	if r.Refusal != "" {
		return r.Refusal
	}
	if r.To == (wire.Address{}) {
		return a.query(r)
	}
	to, global := c.resolve(r.To)
	if to == 0 && !global {
		to = c.names.patiently(func() core.Handle { to, _ := c.resolve(r.To); return to })
	}
	if to == 0 && strings.HasPrefix(r.To.Name, "@") {
		return wire.InvalidName
	}
	send := func(kind core.Type, session int32, payload string) error {
		m := core.NewMessage(a.self, kind, session, payload, len(payload))
		if global {
			return c.node.SendGlobal(r.To.Name, &m)
		}
		return c.node.Send(to, &m)
	}
	session := int32(r.Session)
	if r.Send {
		session = 0
	} else if r.Trace != "" {
		_ = send(core.TypeTrace, 0, r.Trace) // the request meets the same error
	}
	err := send(core.TypeLua, session, r.Payload)
	if err == nil {
		return ""
	}
	target := Address{core.Handle(r.To.Handle), r.To.Name}
	switch gone := errors.Is(err, core.ErrNoService); {
	case !r.Send && gone:
		return fmt.Sprintf("call to invalid address %v", target)
	case !r.Send:
		return fmt.Sprintf("call failed: %v: %v", target, err)
	case !gone:
		c.network.Warnf("cluster: dropped a send from %s to %v: %v", a.remote, target, err)
	}
	c.network.Dropped.Add(1)
	return ""
}

// resolve returns a service's handle, or reports that the name is a global one, for which messages are held.
func (c *Cluster) resolve(to wire.Address) (h core.Handle, global bool) {
	if to.Name == "" {
		return core.Handle(to.Handle), false
	}
	switch to.Name[0] {
	case '@':
		return c.Registered(to.Name[1:]), false
	case '.':
		return c.node.Resolve(to.Name), false
	case ':':
		number, err := strconv.ParseUint(to.Name[1:], 16, 32)
		if err != nil {
			return 0, false
		}
		return core.Handle(number), false
	}
	if number, err := strconv.ParseUint(to.Name, 10, 32); err == nil {
		return core.Handle(number), false
	}
	return 0, true
}

func (a *agent) query(r *wire.Request) (refusal string) {
	c, name := a.cluster, wire.UnpackName(r.Payload)
	h := c.Registered(name)
	if h == 0 && r.Payload != probePayload {
		h = c.names.patiently(func() core.Handle { return c.Registered(name) })
	}
	if h == 0 {
		return wire.NameNotFound
	}
	a.answer(wire.Answer{Session: r.Session, Payload: wire.PackHandle(uint32(h))})
	return ""
}

func (a *agent) answer(answer wire.Answer) { a.link.Put(func(q *wire.Queue) { q.Answer(answer) }) }

// handle is the agent as a service.
func (a *agent) handle(self *relay, m *core.Message) {
	answer := wire.Answer{Session: uint32(m.Session)}
	switch {
	case m.Session == 0:
		return
	case m.Type() == core.TypeResponse:
		var err error
		if answer.Payload, err = a.cluster.network.Encode(m.Payload); err != nil {
			answer.Failed, answer.Payload = true, "call failed: the reply cannot be sent: "+err.Error()
		}
	case m.Type() == core.TypeError:
		answer.Failed, answer.Payload = true, "call failed"
		if failure, ok := m.Payload.(*core.Failure); ok && failure != nil {
			answer.Payload += fmt.Sprintf(": service %s %s", cmp.Or(failure.Callee, m.Source.String()), failure.Reason)
		}
	default:
		self.refuse(m, "stands for a caller on another node, and takes only replies")
		return
	}
	a.answer(answer)
}

func (a *agent) Expecting() bool { return false }

func (a *agent) Probe() {}

func (a *agent) Describe() (kind, peer string, calls int) { return "incoming", a.remote, 0 }
