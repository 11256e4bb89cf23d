package directory

import (
	"context"
	"time"

	clientv3 "go.etcd.io/etcd/client/v3"
)

// A Holder is what a node makes of another that has the key it needs.
type Holder int

// The kinds of holder.
const (
	// HolderUnknown is alive if it renews its lease.
	HolderUnknown Holder = iota
	// HolderLeaving is waited for.
	HolderLeaving
	// HolderDead has its lease revoked.
	HolderDead
)

// Seize takes a key that stands for the node itself. If a living node has it, Seize
// returns that node's value. That may take as long as a dead node's lease lasts.
func (d *Directory) Seize(ctx context.Context, key, value string, judge func(value string) Holder) (rival string, err error) {
	for seen := (renewals{}); ; {
		holder, term, err := d.create(ctx, key, value)
		if err != nil {
			return "", d.explain(err)
		}
		if holder == nil {
			break
		}
		if seen.lease != holder.lease || seen.term != term {
			seen = renewals{lease: holder.lease, term: term}
		}
		kind := judge(holder.value)
		if holder.lease == clientv3.NoLease || seen.renewed && kind == HolderUnknown {
			return holder.value, nil
		}
		if err := d.persist(ctx, func(ctx context.Context) error { return d.examine(ctx, kind, &seen) }); err != nil {
			return "", d.explain(err)
		}
		if kind != HolderDead {
			pause(ctx, retryDelay)
		}
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	d.seized, d.wanted[key] = append(d.seized, key), value
	return "", nil
}

// create writes key unless another lease holds it, and then returns the holder and the term of etcd's leader.
func (d *Directory) create(ctx context.Context, key, value string) (holder *entry, term uint64, err error) {
	key = d.live + key
	err = d.persist(ctx, func(ctx context.Context) error {
		lease := d.currentLease()
		reply, err := d.client.Txn(ctx).If(absent(key)).Then(clientv3.OpPut(key, value, clientv3.WithLease(lease))).Else(clientv3.OpGet(key)).Commit()
		if err != nil || reply.Succeeded {
			return err
		}
		// An attempt whose answer was lost may have written it.
		if kv := reply.Responses[0].GetResponseRange().Kvs[0]; clientv3.LeaseID(kv.Lease) != lease {
			holder, term = &entry{string(kv.Value), clientv3.LeaseID(kv.Lease)}, reply.Header.RaftTerm
		}
		return nil
	})
	return holder, term, err
}

// renewals is what has been seen of one lease under one leader. A new leader renews every lease, dead or not,
// so a renewal proves life only once the next create finds the same term. The term in the answer about a lease
// would not do: it can lag behind an election, which that of a transaction cannot.
type renewals struct {
	lease   clientv3.LeaseID
	term    uint64
	left    int64     // seconds, rounded down
	endsBy  time.Time // zero before the first look
	renewed bool
}

// examine takes one look at a holder's lease, or ends it if the holder is known to be dead.
func (d *Directory) examine(ctx context.Context, kind Holder, seen *renewals) error {
	if kind == HolderDead {
		if _, err := d.client.Revoke(ctx, seen.lease); !isLeaseGone(err) {
			return err
		}
		return nil
	}
	reply, err := d.client.TimeToLive(ctx, seen.lease)
	if err != nil {
		return err
	}
	switch {
	case reply.TTL > reply.GrantedTTL: // only a change of leader gives that much
		*seen = renewals{lease: seen.lease, term: seen.term}
	case seen.endsBy.IsZero():
		// etcd rounds the time down, and looks for ended leases twice a second.
		seen.endsBy = time.Now().Add(time.Duration(reply.TTL+2) * time.Second)
	default:
		seen.renewed = reply.TTL > 0 && (reply.TTL > seen.left || time.Now().After(seen.endsBy))
	}
	seen.left = reply.TTL
	return nil
}
