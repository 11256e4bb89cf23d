package harbor

import (
	"context"
	"errors"

	"luanet/core/cluster/internal/link"
)

// SetMember records that a harbor has joined, or with nil that it has left.
func (r *Router) SetMember(id uint8, member *Member) {
	r.mu.Lock()
	defer r.mu.Unlock()
	p := &r.peers[id]
	if id == r.node.Harbor() || p.member != nil && member != nil && *p.member == *member {
		return
	}
	if p.member != nil && p.current != nil {
		cause := errLeft
		if member != nil {
			cause = errors.New("it has restarted")
		}
		r.retire(p.current, cause)
	}
	p.member, p.left, p.down = member, member == nil, member == nil
	r.announce()
	if member != nil && r.dials(id) {
		_, _ = r.channelTo(id) // it fails only once the node has stopped
	}
}

func (r *Router) dials(id uint8) bool { return r.node.Harbor() < id }

// announce expects mu to be held.
func (r *Router) announce() {
	close(r.changed)
	r.changed = make(chan struct{})
}

// await waits until done, which it calls with mu held, is true of a peer.
func (r *Router) await(ctx context.Context, id uint8, done func(*peer) bool) error {
	for {
		r.mu.Lock()
		finished, changed := done(&r.peers[id]), r.changed
		r.mu.Unlock()
		if finished {
			return nil
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}

// AwaitUp returns once a link to the harbor is open.
func (r *Router) AwaitUp(ctx context.Context, id uint8) error {
	return r.await(ctx, id, func(p *peer) bool { return id == r.node.Harbor() || p.current != nil && p.current.up })
}

// AwaitDown returns once the link to the harbor breaks, or at once if the harbor is absent.
func (r *Router) AwaitDown(ctx context.Context, id uint8) error {
	var watched *channel
	return r.await(ctx, id, func(p *peer) bool {
		if watched == nil {
			watched = p.current
		}
		// The link may be open again by the time this looks.
		return p.member == nil || p.down || watched != p.current
	})
}

// Stop opens no more links. Those that are open carry on until the network ends them.
func (r *Router) Stop() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.stopped = true
	for id := range r.peers {
		if c := r.peers[id].current; c != nil && !c.up && c.link.Queued() == 0 {
			r.retire(c, link.ErrStopped)
		}
	}
}
