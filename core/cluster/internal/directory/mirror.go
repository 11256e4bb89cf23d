package directory

import (
	"context"
	"slices"
	"strings"

	"go.etcd.io/etcd/api/v3/mvccpb"
	clientv3 "go.etcd.io/etcd/client/v3"
)

type change struct{ key, value string }

// Follow reports every key there is, and from then on each change. It also starts writing what is wanted.
func (d *Directory) Follow(ctx context.Context) error {
	if err := d.persist(ctx, d.readAll); err != nil {
		return d.explain(err)
	}
	d.goroutines.Go(d.publish)
	d.goroutines.Go(func() {
		for d.watch(); pause(d.ctx, retryDelay); {
			if d.readAll(d.ctx) == nil { // keepLease reports an outage
				d.watch()
			}
		}
	})
	return nil
}

// watch returns when only readAll can help: after a compaction, a lost leader or an expired login.
// The client itself resumes a watch whose connection has broken.
func (d *Directory) watch() {
	ctx, cancel := context.WithCancel(clientv3.WithRequireLeader(d.ctx))
	defer cancel()
	d.mu.Lock()
	next := d.revision + 1
	d.mu.Unlock()
	replies := d.client.Watch(ctx, d.live, clientv3.WithPrefix(), clientv3.WithRev(next))
	for {
		select {
		case <-d.resync:
			return
		case reply, open := <-replies:
			if !open || reply.Err() != nil {
				return
			}
			d.change(func() (changes []change) {
				for _, event := range reply.Events {
					if d.revision = event.Kv.ModRevision; event.Type == clientv3.EventTypePut {
						changes = d.put(event.Kv, changes)
					} else {
						changes = d.remove(d.keyOf(event.Kv), changes)
					}
				}
				return changes
			})
		}
	}
}

func (d *Directory) readAll(ctx context.Context) error {
	ctx, cancel := d.bounded(ctx)
	defer cancel()
	reply, err := d.client.Get(ctx, d.live, clientv3.WithPrefix())
	if err != nil {
		return err
	}
	// A node's record is older than its names, and must be reported before them.
	slices.SortStableFunc(reply.Kvs, func(a, b *mvccpb.KeyValue) int { return int(a.CreateRevision - b.CreateRevision) })
	present := make(map[string]bool, len(reply.Kvs))
	for _, kv := range reply.Kvs {
		present[d.keyOf(kv)] = true
	}
	d.change(func() (changes []change) {
		d.revision = reply.Header.Revision
		for key := range d.view {
			if !present[key] {
				changes = d.remove(key, changes)
			}
		}
		for _, kv := range reply.Kvs {
			changes = d.put(kv, changes)
		}
		d.reviewAll()
		return changes
	})
	return nil
}

func (d *Directory) keyOf(kv *mvccpb.KeyValue) string {
	return strings.TrimPrefix(string(kv.Key), d.live)
}

// change runs edit under mu, and reports what it changed.
func (d *Directory) change(edit func() []change) {
	d.changing.Lock()
	defer d.changing.Unlock()
	d.mu.Lock()
	changes := edit()
	usurped, evicted := d.checkEviction()
	d.mu.Unlock()
	if evicted {
		d.options.Evicted(usurped.key, usurped.value)
	}
	for _, c := range changes {
		d.options.Changed(c.key, c.value)
	}
}

// put expects mu to be held.
func (d *Directory) put(kv *mvccpb.KeyValue, changes []change) []change {
	key, now := d.keyOf(kv), entry{string(kv.Value), clientv3.LeaseID(kv.Lease)}
	if d.view[key].value != now.value {
		changes = append(changes, change{key, now.value})
	}
	d.view[key] = now
	delete(d.lapsed, key)
	if slices.Contains(d.seized, key) {
		d.reviewAll()
	} else {
		d.review(key)
	}
	return changes
}

// remove expects mu to be held.
func (d *Directory) remove(key string, changes []change) []change {
	old, known := d.view[key]
	own := old.lease == d.lease || old.value == d.wanted[key]
	if known && !own && d.inGrace() {
		d.lapsed[key] = struct{}{}
		return changes
	}
	delete(d.view, key)
	delete(d.lapsed, key)
	if d.review(key); known {
		changes = append(changes, change{key, ""})
	}
	return changes
}
