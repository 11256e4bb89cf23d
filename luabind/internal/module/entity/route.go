package entity

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"luanet/core"
	"luanet/core/cluster"
	"luanet/luabind/internal/host/pack"
)

// A message to another node's shard goes as a cluster call to that node's keeper, and names the claim
// under which the sender believes that node to own the shard. A claim is never made twice, so a node
// that has refused one message of a claim refuses all later ones. The sender takes the refused ones back,
// and forwards nothing to the next owner while any is unanswered. That keeps each sender's order.

const (
	keeperAddress = ".luanet_entities"
	notMine       = "does not have that shard"
	// maxWaiting letters may wait in one shard for an owner.
	maxWaiting = 100_000
	// retryDelay is the pause before an owner that could not be reached is tried again.
	retryDelay = 200 * time.Millisecond
)

// A flight is the letters that have gone to one owner and are not yet answered.
type flight struct {
	to    claim
	count int
	// overtaken is when the shard was first seen to have another owner.
	overtaken time.Time
}

// A route is a shard's part in a cluster. The shard's lock guards it, and its methods expect that.
type route struct {
	shard *shard
	ownership

	waiting []*letter
	serial  uint64
	flight  *flight
	// returned have come back while others of their flight are out.
	returned []*letter
	// refusedBy is not tried again, and no owner before retryAt. trouble says why.
	refusedBy claim
	retryAt   time.Time
	trouble   string
	reminded  bool
}

func (r *route) submit(l *letter) error {
	if len(r.waiting) >= maxWaiting {
		return fmt.Errorf("%d messages already wait for its shard to have an owner", maxWaiting)
	}
	r.serial++
	l.route, l.serial, l.deadline = r, r.serial, time.Now().Add(r.shard.kind.cluster.patience)
	r.waiting = append(r.waiting, l)
	r.pump()
	return nil
}

// pump moves on the letters that can go, and sees to it that it is called again if any stay.
func (r *route) pump() {
	if f := r.flight; f != nil && f.to != r.owner && f.overtaken.IsZero() {
		f.overtaken = time.Now()
	}
	// An owner that lives on without etcd may sit on a call for ever.
	if f := r.flight; f != nil && (f.count == 0 || !f.overtaken.IsZero() && time.Since(f.overtaken) > r.shard.kind.cluster.peerTimeout) {
		if r.flight = nil; r.returned != nil {
			slices.SortFunc(r.returned, func(a, b *letter) int { return cmp.Compare(a.serial, b.serial) })
			r.waiting, r.returned = append(r.returned, r.waiting...), nil
		}
	}
	switch {
	case r.owned && r.flight == nil && !r.closing:
		r.pass(func(*letter) bool { return true }, r.admit)
	case r.canForward():
		// Another node may see this one's claim sooner than it does itself.
		r.pass(func(l *letter) bool { return !l.foreign }, r.forward)
	}
	r.shard.direct = r.owned && r.flight == nil && !r.closing
	if !r.reminded && (len(r.waiting) > 0 || r.flight != nil && (r.flight.to != r.owner || r.returned != nil)) {
		r.reminded = true
		r.shard.kind.cluster.after(retryDelay/2, r.shard, r.remind)
	}
}

func (r *route) canForward() bool {
	return !r.owned && r.owner != "" && r.owner != r.refusedBy && r.owner.node() != r.shard.kind.cluster.name &&
		(r.flight == nil || r.flight.to == r.owner && r.returned == nil) && (r.retryAt.IsZero() || time.Now().After(r.retryAt))
}

func (r *route) remind() {
	r.reminded = false
	now, c := time.Now(), r.shard.kind.cluster
	for len(r.waiting) > 0 && now.After(r.waiting[0].deadline) {
		why := cmp.Or(r.trouble, "its shard is moving")
		if r.owner == "" {
			why = "no node has taken its shard; one must be up, in touch with etcd, and host the kind"
		}
		r.fail(r.waiting[0], fmt.Sprintf("was not reached within %v, so the message has not run: %s", c.patience, why))
		r.waiting = r.waiting[1:]
	}
	r.pump()
}

// holdsSends reports whether a send would be lost if the node ended now.
func (r *route) holdsSends() bool {
	return slices.ContainsFunc(slices.Concat(r.waiting, r.returned), func(l *letter) bool { return l.purpose == toSend })
}

func (r *route) fail(l *letter, reason string) {
	k, key := r.shard.kind, r.shard.key(l.id)
	if k.keeper.fail(&l.message, key.String(), reason); !l.message.IsRequest() {
		k.complain("a send may be lost: entity %v %s", key, reason)
	}
}

// pass gives the chosen letters to next, and the rest go on waiting.
func (r *route) pass(chosen func(l *letter) bool, next func(l *letter)) {
	letters := r.waiting
	r.waiting = nil
	for _, l := range letters {
		if chosen(l) {
			next(l)
		} else {
			r.waiting = append(r.waiting, l)
		}
	}
}

// Packed, as skynet.pack has them.
const packedFalse, packedTrue = "\x01", "\x09"

func (r *route) admit(l *letter) {
	keeper, m := r.shard.kind.keeper, l.message
	if l.purpose == toAsk {
		answer := packedFalse
		if r.shard.isRunning([]byte(l.id)) {
			answer = packedTrue
		}
		keeper.respond(m.Source, m.Session, answer, len(answer))
		return
	}
	if l.purpose == toSend {
		m.Session = 0
	}
	if err := r.shard.admit([]byte(l.id), &m, nil); err != nil {
		r.fail(l, "cannot be reached: "+err.Error())
	} else if l.purpose == toSend && l.foreign {
		keeper.respond(m.Source, l.message.Session, "", 0)
	}
}

// refuseForeign sends back what other nodes have sent under a claim that has ended.
func (r *route) refuseForeign() {
	r.pass(func(l *letter) bool { return l.foreign }, func(l *letter) { r.shard.kind.keeper.fail(&l.message, keeperName, notMine) })
}

func (r *route) forward(l *letter) {
	k := r.shard.kind
	body, isBytes := l.message.Payload.(string)
	if !isBytes {
		if body, isBytes = pack.Export(l.message.Payload); !isBytes {
			r.fail(l, "is on another node, where the pointer in the message means nothing")
			return
		}
	}
	session := k.keeper.expect(l)
	if err := k.cluster.links.Submit(&cluster.Request{
		Node: r.owner.node(), To: cluster.Address{Name: keeperAddress}, Payload: l.head(k.name, r.owner) + body,
		Source: k.keeper.handle, Via: k.keeper.handle, Session: session,
	}); err != nil {
		k.keeper.forget(session)
		r.fail(l, fmt.Sprintf("on node %q cannot be reached: %v", r.owner.node(), err))
		return
	}
	if r.flight == nil {
		r.flight = &flight{to: r.owner}
	}
	l.flight = r.flight
	l.flight.count++
}

// answered takes the lock. It has the owner's answer to a letter that was forwarded.
func (l *letter) answered(m *core.Message) {
	r := l.route
	r.shard.mu.Lock()
	defer r.shard.mu.Unlock()
	defer r.pump()
	l.flight.count--
	failure, failed := m.Payload.(*core.Failure)
	if !failed {
		if r.trouble, r.retryAt = "", (time.Time{}); l.message.IsRequest() {
			r.shard.kind.keeper.respond(l.message.Source, l.message.Session, m.Payload, m.Size())
		}
		return
	}
	where := fmt.Sprintf("on node %q ", l.flight.to.node())
	switch reason := failure.Reason; {
	case reason == "failed: call failed: service "+keeperName+" "+notMine:
		r.refusedBy, r.trouble = l.flight.to, ""
	case failure.Unsent || reason == "failed: call to invalid address "+keeperAddress:
		r.retryAt, r.trouble = time.Now().Add(retryDelay), fmt.Sprintf("node %q %s", l.flight.to.node(), reason)
	default:
		r.fail(l, where+strings.Replace(reason, "failed: call failed: service ", "failed: ", 1))
		return
	}
	if l.flight == r.flight {
		r.returned = append(r.returned, l)
	} else {
		r.fail(l, where+"was too slow to say that it has moved, so the message has not run")
	}
}
