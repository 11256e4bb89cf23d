package directory

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"time"

	clientv3 "go.etcd.io/etcd/client/v3"
)

// keysPerWrite stays well under etcd's default of 128 operations in a transaction.
const keysPerWrite = 64

var errNotRegistered = errors.New("this node is not registered at the moment")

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
	for evidence := (renewals{}); ; {
		holder, err := d.create(ctx, key, value)
		if err != nil {
			return "", d.explain(err)
		}
		if holder == nil {
			break
		}
		alive, err := d.examine(ctx, holder, judge(holder.value), &evidence)
		if err != nil {
			return "", d.explain(err)
		}
		if alive {
			return holder.value, nil
		}
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	d.seized, d.wanted[key] = append(d.seized, key), value
	return "", nil
}

// create writes key unless another lease holds it, and then returns the holder.
func (d *Directory) create(ctx context.Context, key, value string) (*entry, error) {
	ctx, cancel := d.bounded(ctx)
	defer cancel()
	key, lease := d.live+key, d.currentLease()
	reply, err := d.client.Txn(ctx).If(absent(key)).Then(clientv3.OpPut(key, value, clientv3.WithLease(lease))).Else(clientv3.OpGet(key)).Commit()
	if err != nil || reply.Succeeded {
		return nil, err
	}
	kv := reply.Responses[0].GetResponseRange().Kvs[0]
	return &entry{string(kv.Value), clientv3.LeaseID(kv.Lease)}, nil
}

// renewals is what has been seen of one lease.
type renewals struct {
	lease  clientv3.LeaseID
	left   int64 // seconds, rounded down
	endsBy time.Time
}

// examine takes one look at a holder's lease, and reports whether that proves it alive.
func (d *Directory) examine(ctx context.Context, holder *entry, kind Holder, seen *renewals) (alive bool, err error) {
	if holder.lease == clientv3.NoLease {
		return true, nil
	}
	request, cancel := d.bounded(ctx)
	defer cancel()
	if kind == HolderDead {
		if _, err = d.client.Revoke(request, holder.lease); isLeaseGone(err) {
			err = nil
		}
		return false, err
	}
	reply, err := d.client.TimeToLive(request, holder.lease)
	if err != nil {
		return false, err
	}
	if seen.lease != holder.lease {
		// etcd rounds the time down, and looks for ended leases twice a second.
		*seen = renewals{holder.lease, reply.TTL, time.Now().Add(time.Duration(reply.TTL+2) * time.Second)}
	}
	if kind == HolderUnknown && (reply.TTL > seen.left || reply.TTL > 0 && time.Now().After(seen.endsBy)) {
		return true, nil
	}
	seen.left = reply.TTL
	pause(ctx, retryDelay)
	return false, ctx.Err()
}

func absent(key string) clientv3.Cmp { return clientv3.Compare(clientv3.CreateRevision(key), "=", 0) }

func heldBy(key string, lease clientv3.LeaseID) clientv3.Cmp {
	return clientv3.Compare(clientv3.LeaseValue(key), "=", lease)
}

func (d *Directory) holdsSeized() (conditions []clientv3.Cmp) {
	d.mu.Lock()
	defer d.mu.Unlock()
	for _, key := range d.seized {
		conditions = append(conditions, heldBy(d.live+key, d.lease))
	}
	return conditions
}

// Want makes key hold value whenever no other node has the key. It does not wait.
func (d *Directory) Want(key, value string) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.wanted[key] = value
	d.review(key)
}

// Drop undoes Want.
func (d *Directory) Drop(key string) {
	d.mu.Lock()
	defer d.mu.Unlock()
	delete(d.wanted, key)
	d.review(key)
}

// registered reports whether the node holds all it has seized. It expects mu to be held.
func (d *Directory) registered() bool {
	return !slices.ContainsFunc(d.seized, func(key string) bool { return d.view[key].lease != d.lease })
}

// checkEviction reports, once, a seized key that another node has. It expects mu to be held.
func (d *Directory) checkEviction() (usurped change, evicted bool) {
	for _, key := range d.seized {
		if now, known := d.view[key]; known && !d.evicted && now.lease != d.lease && now.value != d.wanted[key] {
			d.evicted = true
			return change{key, now.value}, true
		}
	}
	return change{}, false
}

// mend returns the write that key needs, if any. Each is conditional, since the view may be behind. It expects mu to be held.
func (d *Directory) mend(key string) (op clientv3.Op, needed bool) {
	now, known := d.view[key]
	value, wanted := d.wanted[key]
	own, path := known && now.lease == d.lease, d.live+key
	only := func(condition clientv3.Cmp, op clientv3.Op) clientv3.Op {
		return clientv3.OpTxn([]clientv3.Cmp{condition}, []clientv3.Op{op}, nil)
	}
	switch {
	case d.evicted:
	case own && !wanted:
		return only(heldBy(path, d.lease), clientv3.OpDelete(path)), true
	case own && value != now.value:
		return only(heldBy(path, d.lease), clientv3.OpPut(path, value, clientv3.WithLease(d.lease))), true
	case !known && wanted && (slices.Contains(d.seized, key) || d.registered()):
		return only(absent(path), clientv3.OpPut(path, value, clientv3.WithLease(d.lease))), true
	}
	return op, false
}

// review expects mu to be held.
func (d *Directory) review(key string) {
	if _, needed := d.mend(key); needed {
		d.dirty[key] = struct{}{}
		signal(d.work)
	}
}

// reviewAll expects mu to be held.
func (d *Directory) reviewAll() {
	for key := range d.wanted {
		d.review(key)
	}
}

func (d *Directory) publish() {
	for {
		select {
		case <-d.work:
		case <-d.ctx.Done():
			return
		}
		if keys, ops := d.nextWrite(); len(ops) > 0 && d.commit(ops) != nil {
			pause(d.ctx, retryDelay)
			d.mu.Lock()
			for _, key := range keys {
				d.review(key)
			}
			d.mu.Unlock()
		}
	}
}

func (d *Directory) nextWrite() (keys []string, ops []clientv3.Op) {
	d.mu.Lock()
	defer d.mu.Unlock()
	for key := range d.dirty {
		if len(ops) == keysPerWrite {
			signal(d.work)
			break
		}
		delete(d.dirty, key)
		if op, needed := d.mend(key); needed {
			keys, ops = append(keys, key), append(ops, op)
		}
	}
	return keys, ops
}

func (d *Directory) commit(ops []clientv3.Op) error {
	ctx, cancel := d.bounded(d.ctx)
	defer cancel()
	_, err := d.client.Txn(ctx).Then(ops...).Commit()
	if err != nil && d.ctx.Err() == nil && d.InTouch() && !isLeaseGone(err) && err.Error() != d.refusal {
		d.refusal = err.Error()
		d.options.Logf(slog.LevelWarn, "cluster: a write will be tried again: %v", d.explain(err))
	}
	return err
}
