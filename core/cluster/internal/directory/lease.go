package directory

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"go.etcd.io/etcd/api/v3/v3rpc/rpctypes"
	clientv3 "go.etcd.io/etcd/client/v3"
)

const renewalsPerLease = 4

func isLeaseGone(err error) bool { return errors.Is(err, rpctypes.ErrLeaseNotFound) }

func (d *Directory) currentLease() clientv3.LeaseID {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.lease
}

func (d *Directory) grant(ctx context.Context) error {
	ctx, cancel := d.bounded(ctx)
	defer cancel()
	granted, err := d.client.Grant(ctx, int64(d.options.Lease/time.Second))
	if err != nil {
		return err
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.lease != clientv3.NoLease {
		d.graceEnds = time.Now().Add(d.options.Lease)
		// This may be another etcd, whose revisions mean nothing to the old watch.
		signal(d.resync)
	}
	d.lease, d.renewed = granted.ID, time.Now()
	d.reviewAll()
	return nil
}

// keepLease renews by single requests. The client's KeepAlive gives up during an
// outage, though etcd keeps a lease across its own restart.
func (d *Directory) keepLease() {
	interval := d.options.Lease / renewalsPerLease
	for delay, failing := interval, false; pause(d.ctx, delay); {
		err := d.renew(interval)
		if isLeaseGone(err) {
			d.markLost()
			if err = d.grant(d.ctx); err == nil {
				d.options.Logf(slog.LevelWarn, "cluster: this node's lease in etcd had ended, so it registers again")
				d.options.Regranted()
			}
		}
		switch {
		case d.ctx.Err() != nil:
			return
		case err != nil && !failing:
			d.options.Logf(slog.LevelWarn, "cluster: lost %v; the nodes already known stay reachable", d.explain(err))
		case err == nil && failing:
			d.options.Logf(slog.LevelInfo, "cluster: etcd is back")
		}
		if failing, delay = err != nil, interval; failing {
			delay = retryDelay
		}
		d.assess()
	}
}

func (d *Directory) renew(timeout time.Duration) error {
	ctx, cancel := context.WithTimeout(clientv3.WithRequireLeader(d.ctx), timeout)
	defer cancel()
	d.mu.Lock()
	lease, seen := d.lease, d.revision
	d.mu.Unlock()
	var reply *clientv3.LeaseKeepAliveResponse
	if err := d.login.attempt(ctx, func() (err error) {
		reply, err = d.client.KeepAliveOnce(ctx, lease)
		return err
	}); err != nil {
		return err
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.outOfTouch() {
		d.graceEnds = time.Now().Add(d.options.Lease)
	}
	if d.renewed = time.Now(); reply.Revision < seen {
		signal(d.resync) // etcd was restored from a snapshot
	}
	return nil
}

// outOfTouch expects mu to be held.
func (d *Directory) outOfTouch() bool {
	return time.Since(d.renewed) > d.options.Lease*3/renewalsPerLease
}

// inGrace expects mu to be held.
func (d *Directory) inGrace() bool { return d.outOfTouch() || time.Now().Before(d.graceEnds) }

func isClosed(c <-chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}

func (d *Directory) markLost() {
	d.mu.Lock()
	defer d.mu.Unlock()
	if !isClosed(d.lost) {
		close(d.lost)
	}
}

// assess acts on the time that has passed since the last renewal.
func (d *Directory) assess() {
	d.mu.Lock()
	expired := time.Since(d.renewed) > d.options.Lease
	if !expired && isClosed(d.lost) {
		d.lost = make(chan struct{})
	}
	d.mu.Unlock()
	if expired {
		d.markLost()
	}
	d.change(func() (changes []change) {
		if !d.inGrace() {
			for key := range d.lapsed {
				changes = d.remove(key, changes)
			}
		}
		return changes
	})
}

// Lost returns a channel that is closed once the node has been without etcd for as long as its lease.
func (d *Directory) Lost() <-chan struct{} {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.lost
}

// InTouch reports whether the lease has been renewed lately.
func (d *Directory) InTouch() bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	return !d.outOfTouch()
}
