// Package cluster joins a node to others: by skynet's cluster protocol, and with
// etcd also by discovery and by harbor addresses. It knows nothing of Lua.
//
// A call goes from the caller's goroutine straight into a link's write queue
// (sender.go), and the link's reader puts the answer in the caller's mailbox. On the
// far side the reader puts the request in the callee's mailbox, with an agent as its
// source, which queues the reply (agent.go). No service stands between.
//
// Locks are taken in this order: Cluster.mu, a sender's, then a link's or the node's.
package cluster

import (
	"cmp"
	"context"
	"crypto/tls"
	"log/slog"
	"net"
	"sync"
	"time"

	"luanet/core"
	"luanet/core/cluster/internal/link"
	"luanet/core/cluster/internal/wire"
)

// The defaults of Options.
const (
	DefaultPeerTimeout = 10 * time.Second
	DefaultMaxMessage  = 256 << 20
	DefaultMaxQueued   = 256 << 20
)

// MaxName is the length of the longest name of a service on another node.
const MaxName = wire.MaxName

// Options configure a node's links. The zero value is good.
type Options struct {
	// TLS, unless nil, secures every link. It serves both to dial and to accept.
	TLS *tls.Config
	// PeerTimeout bounds connecting, and how long a peer that is probed may stay silent.
	PeerTimeout time.Duration
	// MaxMessage is the largest payload in bytes, either way.
	MaxMessage int
	// MaxQueued is the unsent bytes at which a link refuses further requests.
	MaxQueued int
	// Bytes gives the form on the wire of a payload that is not a string, if it has one.
	Bytes func(payload any) (string, bool)
	// Log must not block.
	Log func(level slog.Level, text string)
}

// An Address is a service on another node: a Name, or else a Handle. A name that
// begins with @ was given by Register. The zero Address asks for the handle of such a name.
type Address struct {
	Handle core.Handle
	Name   string
}

func (a Address) String() string { return cmp.Or(a.Name, a.Handle.String()) }

// A Cluster is one node's part in a cluster. Any goroutine may call its methods.
type Cluster struct {
	node    *core.Node
	network *link.Network
	names   names
	// peers has a *peer for each node name that has been listed or called.
	peers sync.Map
	// discovery is set by Join, before any other use.
	discovery *discovery
	standIns  map[string]standIns // by node; nil outside a test
	ctx       context.Context
	cancel    context.CancelFunc

	mu        sync.Mutex
	noWaiting bool
	listeners map[string]net.Listener // by the address asked for
	closing   bool                    // the listeners
	proxies   map[proxyTarget]core.Handle
	watchers  map[*func(Event)]struct{}
}

// New returns a cluster with no other nodes and no listener. Close must end it.
func New(node *core.Node, options Options) *Cluster {
	if options.Bytes == nil {
		options.Bytes = func(any) (string, bool) { return "", false }
	}
	if options.Log == nil {
		options.Log = func(slog.Level, string) {}
	}
	c := &Cluster{
		node: node,
		network: &link.Network{
			Node: node, TLS: options.TLS, Bytes: options.Bytes, Log: options.Log,
			Timeout:    cmp.Or(options.PeerTimeout, DefaultPeerTimeout),
			MaxMessage: cmp.Or(options.MaxMessage, DefaultMaxMessage),
			MaxQueued:  cmp.Or(options.MaxQueued, DefaultMaxQueued),
		},
		listeners: map[string]net.Listener{},
		proxies:   map[proxyTarget]core.Handle{}, watchers: map[*func(Event)]struct{}{},
	}
	c.names.byName, c.names.byHandle = map[string]core.Handle{}, map[core.Handle]string{}
	c.ctx, c.cancel = context.WithCancel(context.Background())
	return c
}

// StopListening closes the listeners. Links that are open carry on, so that requests in progress are answered.
func (c *Cluster) StopListening() {
	c.mu.Lock()
	defer c.mu.Unlock()
	if !c.closing && c.discovery != nil {
		c.discovery.announceStop()
	}
	c.closing = true
	for _, listener := range c.listeners {
		_ = listener.Close() // at worst it was closed before
	}
}

// Stop writes out every answer and request that is queued, unless ctx ends first, and then closes.
// Before it, call StopInOrder on the handlers of the agents and proxies, which may hold more.
func (c *Cluster) Stop(ctx context.Context) {
	c.StopListening()
	c.SetNoWaiting(true)
	if c.discovery != nil && c.discovery.router != nil {
		c.discovery.router.Stop()
	}
	c.network.Finish(ctx)
	_ = c.Close()
}

// Close ends every link, fails the calls that wait, and takes the node out of etcd. It always returns nil.
func (c *Cluster) Close() error {
	c.StopListening()
	if c.discovery != nil && c.discovery.router != nil {
		c.discovery.router.Stop()
	}
	c.cancel()
	c.network.Close()
	if c.discovery != nil {
		c.discovery.close()
	}
	return nil
}
