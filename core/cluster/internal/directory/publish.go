package directory

import (
	"errors"
	"log/slog"
	"slices"

	clientv3 "go.etcd.io/etcd/client/v3"
)

// keysPerWrite stays well under etcd's default of 128 operations in a transaction.
const keysPerWrite = 64

var errNotRegistered = errors.New("this node is not registered at the moment")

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
