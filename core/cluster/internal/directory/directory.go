// Package directory keeps a node's keys in etcd under one lease, and mirrors the keys of all nodes.
//
// The node says what it wants (Seize, Want, Drop). Three goroutines make that so:
// one renews the lease (lease.go), one follows etcd (mirror.go), and one writes
// wherever the mirror differs from what is wanted (publish.go). Recovery needs no
// path of its own: after an outage the mirror differs, and the writer mends it.
package directory

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"sync"
	"time"

	"go.etcd.io/etcd/api/v3/etcdserverpb"
	"go.etcd.io/etcd/api/v3/v3rpc/rpctypes"
	clientv3 "go.etcd.io/etcd/client/v3"
	"go.uber.org/zap"
	"google.golang.org/grpc"
	"google.golang.org/grpc/backoff"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
)

const (
	retryDelay = 200 * time.Millisecond
	// farewellTimeout is how long a stopping node waits for etcd. The lease ends by itself otherwise.
	farewellTimeout = 2 * time.Second
)

// Options say which etcd to use, and whom to tell of changes.
type Options struct {
	Endpoints      []string
	TLS            *tls.Config
	User, Password string
	Prefix         string
	// Lease is a whole number of seconds.
	Lease time.Duration
	// Timeout bounds one request.
	Timeout time.Duration
	Logf    func(level slog.Level, format string, args ...any)
	// Changed gets each change in order, with "" for a key that has gone. It may call Want and Drop.
	Changed func(key, value string)
	// Regranted is called when the node has had to take a new lease.
	Regranted func()
	// Evicted is called once if another node takes a key that this one had seized.
	Evicted func(key, value string)
}

type entry struct {
	value string
	lease clientv3.LeaseID
}

// A Directory is one node's view of the keys under a prefix. Keys are given without the prefix.
type Directory struct {
	options    Options
	client     *clientv3.Client
	login      login
	live       string // prefixes the leased keys
	ctx        context.Context
	cancel     context.CancelFunc
	goroutines sync.WaitGroup
	closeOnce  sync.Once
	work       chan struct{} // tells the writer that dirty has keys
	resync     chan struct{} // tells the mirror to read everything anew

	refusal string // the last error that the writer logged

	// changing keeps calls of Changed in order. It is taken before mu.
	changing sync.Mutex

	mu       sync.Mutex
	lease    clientv3.LeaseID
	renewed  time.Time
	revision int64
	view     map[string]entry
	wanted   map[string]string
	seized   []string
	dirty    map[string]struct{}
	evicted  bool
	// An outage can end every lease at once, while all the nodes live. So until
	// graceEnds another node's key that vanishes stays in view, and is noted in lapsed.
	graceEnds time.Time
	lapsed    map[string]struct{}
	// lost is closed when the lease may have run out, and replaced once it is renewed.
	lost chan struct{}
}

// Open connects to etcd and takes a lease. Nothing is reported until Follow.
func Open(ctx context.Context, options Options) (*Directory, error) {
	d := &Directory{
		options: options, live: options.Prefix + "/live/", login: login{user: options.User, password: options.Password},
		work: make(chan struct{}, 1), resync: make(chan struct{}, 1), lost: make(chan struct{}),
		view: map[string]entry{}, wanted: map[string]string{}, dirty: map[string]struct{}{}, lapsed: map[string]struct{}{},
	}
	d.ctx, d.cancel = context.WithCancel(context.Background())
	// gRPC would wait up to two minutes between attempts, and the lease would be long gone.
	redial := backoff.Config{BaseDelay: 100 * time.Millisecond, Multiplier: 1.6, Jitter: 0.2, MaxDelay: min(options.Lease/6, time.Second)}
	var err error
	d.client, err = clientv3.New(clientv3.Config{
		Endpoints: options.Endpoints, TLS: options.TLS,
		DialTimeout: options.Timeout, DialKeepAliveTime: 10 * time.Second, DialKeepAliveTimeout: options.Timeout,
		DialOptions: append(d.login.dialOptions(), grpc.WithConnectParams(grpc.ConnectParams{Backoff: redial, MinConnectTimeout: options.Timeout})),
		Logger:      zap.NewNop(),
	})
	if err != nil {
		d.cancel()
		return nil, d.explain(err)
	}
	d.login.auth = d.client.Auth
	if err = d.persist(ctx, d.login.refresh); err == nil {
		err = d.persist(ctx, d.grant)
	}
	if err != nil {
		err = d.explain(d.diagnose(ctx, err))
		d.Close()
		return nil, err
	}
	d.goroutines.Go(d.keepLease)
	return d, nil
}

// diagnose finds what lies behind a timeout. A request that does not wait for a connection is told why there is none.
func (d *Directory) diagnose(ctx context.Context, err error) error {
	if ctx.Err() != nil || !errors.Is(err, context.DeadlineExceeded) {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, time.Second)
	defer cancel()
	maintenance := etcdserverpb.NewMaintenanceClient(d.client.ActiveConnection())
	if _, cause := maintenance.Status(ctx, &etcdserverpb.StatusRequest{}, grpc.WaitForReady(false)); cause != nil {
		err = cause
	}
	return fmt.Errorf("no answer within %v: %w", d.options.Timeout, err)
}

func (d *Directory) explain(err error) error {
	return fmt.Errorf("etcd at %s: %w", strings.Join(d.options.Endpoints, ", "), err)
}

// bounded returns the context for one request.
func (d *Directory) bounded(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeout(clientv3.WithRequireLeader(ctx), d.options.Timeout)
}

// persist repeats a request while etcd is between two leaders or restarting, for as long as one request may take.
func (d *Directory) persist(ctx context.Context, request func(context.Context) error) error {
	ctx, cancel := d.bounded(ctx)
	defer cancel()
	for {
		if err := request(ctx); !isPassing(err) || !pause(ctx, retryDelay) {
			return err
		}
	}
}

// isPassing takes Unknown too: etcd has no code for its inner errors, such as a write that raft drops during a handover.
func isPassing(err error) bool {
	if refusal, ok := errors.AsType[rpctypes.EtcdError](err); ok {
		return refusal.Code() == codes.Unavailable
	}
	reply, fromServer := status.FromError(err)
	return fromServer && (reply.Code() == codes.Unavailable || reply.Code() == codes.Unknown)
}

func signal(c chan<- struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}

// pause waits, and reports whether ctx still lives.
func pause(ctx context.Context, delay time.Duration) bool {
	select {
	case <-time.After(delay):
		return true
	case <-ctx.Done():
		return false
	}
}

// Load returns a key that outlives its writer, or "".
func (d *Directory) Load(ctx context.Context, key string) (string, error) {
	var reply *clientv3.GetResponse
	err := d.persist(ctx, func(ctx context.Context) (err error) {
		reply, err = d.client.Get(ctx, d.options.Prefix+"/kept/"+key)
		return err
	})
	if err != nil {
		return "", d.explain(err)
	}
	if len(reply.Kvs) == 0 {
		return "", nil
	}
	return string(reply.Kvs[0].Value), nil
}

// Store writes a key for Load, provided that this node still holds what it has seized.
func (d *Directory) Store(ctx context.Context, key, value string) error {
	err := d.persist(ctx, func(ctx context.Context) error {
		reply, err := d.client.Txn(ctx).If(d.holdsSeized()...).Then(clientv3.OpPut(d.options.Prefix+"/kept/"+key, value)).Commit()
		if err == nil && !reply.Succeeded {
			return errNotRegistered
		}
		return err
	})
	if err != nil {
		return d.explain(err)
	}
	return nil
}

// Close revokes the lease, which removes the node's keys.
func (d *Directory) Close() {
	d.closeOnce.Do(func() {
		d.cancel()
		d.goroutines.Wait()
		if d.lease != clientv3.NoLease {
			ctx, cancel := context.WithTimeout(context.Background(), farewellTimeout)
			defer cancel()
			if _, err := d.client.Revoke(ctx, d.lease); err != nil && !isLeaseGone(err) {
				d.options.Logf(slog.LevelWarn, "cluster: this node stays listed until its lease ends: %v", d.explain(err))
			}
		}
		_ = d.client.Close() // it reports its own cancellation
	})
}
