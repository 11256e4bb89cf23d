package entity

import (
	"fmt"
	"log/slog"
	"strings"
	"time"
)

// A node owns a shard while etcd has its claim under the shard's key, which lives by the node's lease.
// All nodes work out alike who should own it (membership.go). That one asks for the key, and gets
// it when the last owner has let go: which that does only once all the shard's entities have saved and left.

const (
	// A shard that is closing holds new messages. Its entities may be waiting for each other through
	// those, so the ones that entities have sent are let in at intervals, which grow from firstPulse.
	firstPulse = 20 * time.Millisecond
	// moveLimit is how long requests in progress may hold up a move.
	moveLimit = 5 * time.Second
	// A move that a failed save has stopped is tried again after this long.
	moveRetry = 5 * time.Second
)

// A claim is "LIFE.COUNT NODE", and is never made twice.
type claim string

func (c claim) node() string {
	_, node, _ := strings.Cut(string(c), " ")
	return node
}

type ownership struct {
	key string
	// owner is what etcd has, and claim what this node has asked for.
	owner, claim claim
	// owned stays true if the key vanishes, as when etcd was cut off, until another node has it.
	owned bool
	// chosen is true if this node should own the shard. With lastResort, all hosts are draining, so nothing moves.
	chosen, lastResort bool
	closing, postponed bool
	// moves counts the closings, so that the pulse of an earlier one ends.
	moves int
}

func (r *route) setOwner(owner claim) {
	if r.owner = owner; owner != "" {
		r.retryAt, r.trouble = time.Time{}, ""
	}
	switch {
	case owner == "":
	case owner == r.claim:
		r.owned = true
	case r.owned:
		if count := len(r.shard.entities); count > 0 {
			r.shard.kind.complain("node %q has taken shard %s while this node was out of touch; its %d entities here end without a save", owner.node(),
				strings.TrimPrefix(r.key, shardsFolder), count)
		}
		r.release()
		r.shard.abandon(fmt.Sprintf("was taken over by node %q while this node was out of touch", owner.node()))
	}
	r.review()
}

// review acts on any difference between what the node has and what it should.
func (r *route) review() {
	c, wanted := r.shard.kind.cluster, r.chosen
	if r.lastResort {
		wanted = r.owned || r.chosen && (r.owner == "" || r.owner == r.claim)
	}
	switch {
	case wanted && r.claim == "":
		r.claim = c.newClaim()
		c.board.Want(r.key, string(r.claim))
	case wanted || r.postponed:
		r.closing = false
	case r.claim == "":
	case !r.owned || len(r.shard.entities) == 0:
		r.release()
	case !r.closing:
		r.close()
	}
	r.pump()
}

func (r *route) release() {
	r.claim, r.owned, r.closing, r.postponed = "", false, false, false
	r.refuseForeign()
	r.shard.kind.cluster.board.Drop(r.key)
}

func (r *route) close() {
	r.closing, r.shard.direct = true, false
	r.moves++
	r.shard.askAll()
	r.pulse(r.moves, time.Now(), firstPulse)
}

func (r *route) pulse(move int, began time.Time, pause time.Duration) {
	r.shard.kind.cluster.after(pause, r.shard, func() {
		if !r.closing || r.moves != move {
			return
		}
		overdue, working := time.Since(began) > moveLimit, false
		for _, e := range r.shard.inOrder() {
			switch {
			case overdue && e.phase == running:
				r.shard.kind.node.Log(e.handle, slog.LevelWarn,
					fmt.Sprintf("entity %v must move, and gives up the requests that have kept it for %v", e.key(), moveLimit))
				e.life.force()
			case overdue && e.phase == delayed:
				e.abandon(e.cause)
			case e.life == nil && len(e.held) == 0:
				e.proceed()
			case e.life != nil && (e.phase != leaving || e.life.shut):
				working = true
			}
		}
		if working && !overdue && r.closing && r.flight == nil {
			r.pass(func(l *letter) bool { return l.nested }, r.admit)
		}
		r.pulse(move, began, min(pause*13/10, time.Second))
	})
}

// postpone keeps a shard open whose entities cannot save.
func (r *route) postpone() {
	r.postponed = true
	r.review()
	r.shard.kind.cluster.after(moveRetry, r.shard, func() {
		r.postponed = false
		r.review()
	})
}
