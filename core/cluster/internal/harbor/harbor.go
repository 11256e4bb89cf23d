// Package harbor routes messages by the top byte of their handle.
//
// Two harbors share one link, which carries every message both ways. So messages
// between two services keep their order, replies included, and both ends learn of
// a break. The lower id dials, and keeps dialling while the other is a member.
//
// Locks are taken in this order: the node's global names, Router.mu, then a
// link's or the directory's. So nothing here binds a name while it holds Router.mu.
package harbor

import (
	"errors"
	"fmt"
	"strings"
	"sync"

	"luanet/core"
	"luanet/core/cluster/internal/link"
	"luanet/core/cluster/internal/wire"
)

// maxAbandoned bounds the memory of failed calls. Beyond it a late reply reaches its caller, which logs it.
const maxAbandoned = 1 << 16

var errLeft = errors.New("it has left the cluster")

// A Member is a harbor as etcd lists it.
type Member struct {
	Name, Address string
	Life          uint64
}

// A call is a request that has left the node and has had no reply.
type call struct {
	caller  core.Handle
	session int32
}

type destination struct {
	callee core.Handle
	via    *channel
}

// A Router is one node's end of the harbor links.
type Router struct {
	network *link.Network
	node    *core.Node
	life    uint64

	mu    sync.Mutex
	peers [256]peer
	calls map[call]destination
	// abandoned holds the calls that failed with their link, so that a reply that still comes is dropped.
	abandoned map[call]struct{}
	// changed is closed and replaced whenever a peer changes.
	changed chan struct{}
	stopped bool
}

type peer struct {
	member *Member
	left   bool
	// down is set from a failure until the peer connects or joins again.
	down bool
	// current takes the messages for this peer. It may be still connecting.
	current *channel
}

// NewRouter makes the handles of other harbors reachable from the network's node.
func NewRouter(network *link.Network, life uint64) *Router {
	r := &Router{
		network: network, node: network.Node, life: life,
		calls: map[call]destination{}, abandoned: map[call]struct{}{}, changed: make(chan struct{}),
	}
	r.node.SetRouter(r.route)
	return r
}

func isReply(m *core.Message) bool {
	return m.Type() == core.TypeResponse || m.Type() == core.TypeError
}

func (r *Router) route(to core.Handle, m core.Message) error {
	envelope, err := r.seal(to, &m)
	if err != nil {
		if m.Type() != core.TypeResponse {
			return err
		}
		// Whoever replies does not expect to fail, and the caller must not be left waiting.
		r.node.Fail(m.Source, to, m.Session, &core.Failure{Reason: "replied, but " + err.Error()})
		return nil
	}
	id, isCall := to.Harbor(), m.IsRequest()
	// A call that is passed on goes by way of its caller's node, which must know whom it now waits for.
	if isCall && r.node.IsRemote(m.Source) {
		id, isCall = m.Source.Harbor(), false
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	c, err := r.channelTo(id)
	if err != nil {
		if isCall {
			r.fail(call{m.Source, m.Session}, to, err)
		} else {
			r.network.Dropped.Add(1)
		}
		return nil
	}
	if err := c.link.CheckRoom(); err != nil && !isReply(&m) {
		return fmt.Errorf("%s: %w", r.describe(id), err)
	}
	if isCall {
		r.calls[call{m.Source, m.Session}] = destination{to, c}
		c.calls++
	}
	c.link.Put(func(q *wire.Queue) { q.Envelope(&envelope) })
	return nil
}

// A failure crosses as its three texts, and is told from an error message with bytes of its own by this mark.
const failureMark = "\x00failure\x00"

func (r *Router) seal(to core.Handle, m *core.Message) (e wire.Envelope, err error) {
	e = wire.Envelope{To: uint32(to), Source: uint32(m.Source), Session: m.Session, Type: uint8(m.Type())}
	switch failure, isFailure := m.Payload.(*core.Failure); {
	case !isFailure:
		e.Payload, err = r.network.Encode(m.Payload)
	case failure != nil:
		e.Payload = failureMark + failure.Callee + "\x00" + strings.ReplaceAll(failure.Traceback, "\x00", "") + "\x00" + failure.Reason
		e.Payload = e.Payload[:min(len(e.Payload), r.network.MaxMessage)]
	}
	return e, err
}

func open(e *wire.Envelope) core.Message {
	source, kind := core.Handle(e.Source), core.Type(e.Type)
	if texts, marked := strings.CutPrefix(e.Payload, failureMark); marked && kind == core.TypeError {
		var failure core.Failure
		failure.Callee, texts, _ = strings.Cut(texts, "\x00")
		failure.Traceback, failure.Reason, _ = strings.Cut(texts, "\x00")
		return core.NewMessage(source, kind, e.Session, &failure, 0)
	}
	return core.NewMessage(source, kind, e.Session, e.Payload, len(e.Payload))
}

// deliver hands a message from another harbor to its service.
func (r *Router) deliver(e *wire.Envelope) {
	to, m := core.Handle(e.To), open(e)
	switch {
	case isReply(&m) && m.Session != 0:
		if !r.settle(call{to, m.Session}) {
			return
		}
	case m.IsRequest() && !r.node.IsRemote(m.Source):
		if !r.settle(call{m.Source, m.Session}) {
			return
		}
	}
	switch err := r.node.Send(to, &m); {
	case err == nil:
	case m.IsRequest():
		r.node.Fail(to, m.Source, m.Session, &core.Failure{Reason: "cannot be reached: " + err.Error()})
	case errors.Is(err, core.ErrNoService):
		r.network.Dropped.Add(1)
	default:
		r.network.Dropped.Add(1)
		r.network.Warnf("harbor: dropped a message from %v to %v: %v", m.Source, to, err)
	}
}

// settle forgets a call, and reports whether its caller may still be waiting.
func (r *Router) settle(key call) (waiting bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if pending, ok := r.calls[key]; ok {
		delete(r.calls, key)
		pending.via.calls--
		return true
	}
	_, failed := r.abandoned[key]
	delete(r.abandoned, key)
	return !failed
}

// abandon fails the calls that went through c. It expects mu to be held.
func (r *Router) abandon(c *channel, cause error) {
	if len(r.abandoned) > maxAbandoned {
		r.abandoned = map[call]struct{}{}
	}
	for key, pending := range r.calls {
		if pending.via != c {
			continue
		}
		if delete(r.calls, key); c.link.Connected() {
			r.abandoned[key] = struct{}{}
		}
		r.fail(key, pending.callee, cause)
	}
	c.calls = 0
}

// fail expects mu to be held.
func (r *Router) fail(key call, callee core.Handle, cause error) {
	r.network.FailedCalls.Add(1)
	reason := fmt.Sprintf("is on %s: %v", r.describe(callee.Harbor()), cause)
	r.node.Fail(callee, key.caller, key.session, &core.Failure{Reason: reason})
}

// describe expects mu to be held.
func (r *Router) describe(id uint8) string {
	if member := r.peers[id].member; member != nil {
		return fmt.Sprintf("harbor %d (node %q at %s)", id, member.Name, member.Address)
	}
	return fmt.Sprintf("harbor %d", id)
}
