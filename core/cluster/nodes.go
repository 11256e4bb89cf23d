package cluster

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"net"
	"slices"
	"strconv"
	"sync/atomic"
)

var (
	errSwitchedOff = errors.New("it is switched off")
	errAbsent      = errors.New("it is absent from the list of nodes")
	errLeft        = errors.New("it has left the cluster")
	errMoved       = errors.New("cluster.reload has given it another address")
)

// A peer is what is known of one node name.
type peer struct {
	name string
	// sender takes the requests for this node. It is nil until there is one, and after a failure.
	sender  atomic.Pointer[sender]
	session atomic.Uint32
	// failing keeps a node that is down from filling the log.
	failing atomic.Bool

	// These are guarded by the cluster's lock.
	listed, discovered string
	off, left          bool
}

// address prefers the list to discovery.
func (p *peer) address() string {
	if p.off {
		return ""
	}
	return cmp.Or(p.listed, p.discovered)
}

// nextSession counts from 1, and wraps before 2^31 as skynet does.
func (p *peer) nextSession() uint32 {
	for {
		if session := p.session.Add(1) & (1<<31 - 1); session != 0 {
			return session
		}
	}
}

// peer expects mu to be held.
func (c *Cluster) peer(name string) *peer {
	p, _ := c.peers.LoadOrStore(name, &peer{name: name})
	return p.(*peer)
}

// CheckAddress returns an error unless address is "host:port".
func CheckAddress(address string) error {
	_, port, err := net.SplitHostPort(address)
	if _, notPort := strconv.ParseUint(port, 10, 16); err != nil || notPort != nil {
		return fmt.Errorf("%q is not an address like \"10.0.0.5:2528\" or \"[::1]:2528\"", address)
	}
	return nil
}

// Reload merges addresses into the list of nodes. An empty one switches its node off.
// Calls in flight to a node that changes fail. After an error nothing has changed.
func (c *Cluster) Reload(addresses map[string]string) error {
	for name, address := range addresses {
		if err := CheckAddress(address); err != nil && address != "" {
			return fmt.Errorf("node %q: %w", name, err)
		}
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	for name, address := range addresses {
		p := c.peer(name)
		before := p.address()
		p.listed, p.off = address, address == ""
		if s := p.sender.Load(); s != nil && p.off {
			s.dismiss(errSwitchedOff)
		} else if s != nil && before != "" && before != address {
			s.dismiss(errMoved)
		}
		c.relocated(p, before)
	}
	return nil
}

// SetNoWaiting chooses whether a call to an unknown node fails, or waits for a Reload that names it.
func (c *Cluster) SetNoWaiting(noWaiting bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.noWaiting = noWaiting; !noWaiting {
		return
	}
	for _, p := range c.peers.Range {
		if s := p.(*peer).sender.Load(); s != nil && s.address == "" {
			s.dismiss(errAbsent)
		}
	}
}

// discover records where etcd says a node is, or with "" that it has left.
// Calls in flight carry on: only their own link can tell whether they will be answered.
func (c *Cluster) discover(name, address string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	p := c.peer(name)
	before := p.address()
	p.discovered, p.left = address, address == ""
	if s := p.sender.Load(); s != nil && before != "" && before != p.address() {
		s.retire()
	}
	c.relocated(p, before)
}

// relocated expects mu to be held.
func (c *Cluster) relocated(p *peer, before string) {
	now := p.address()
	if now == before {
		return
	}
	if s := p.sender.Load(); s != nil && s.address == "" && now != "" {
		s.locate(now)
	}
	p.failing.Store(false)
	for watcher := range c.watchers {
		if before != "" {
			(*watcher)(Event{Node: p.name, Address: before})
		}
		if now != "" {
			(*watcher)(Event{Node: p.name, Address: now, Joined: true})
		}
	}
}

// senderTo returns the sender for a node, and starts one if there is none.
func (c *Cluster) senderTo(name string) (*sender, error) {
	if p, known := c.peers.Load(name); known {
		if s := p.(*peer).sender.Load(); s != nil {
			return s, nil
		}
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if _, known := c.peers.Load(name); !known && c.noWaiting {
		return nil, errAbsent
	}
	p := c.peer(name)
	switch s := p.sender.Load(); {
	case s != nil:
		return s, nil
	case p.address() != "":
	case p.off:
		return nil, errSwitchedOff
	case p.left:
		return nil, errLeft
	case c.noWaiting:
		return nil, errAbsent
	default:
		c.network.Logf(slog.LevelInfo, "Waiting for cluster node [%s]", name)
	}
	return c.startSender(p), nil
}

// Nodes returns the address of each node that is listed or discovered.
func (c *Cluster) Nodes() map[string]string {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.nodes()
}

func (c *Cluster) nodes() map[string]string {
	nodes := map[string]string{}
	for name, p := range c.peers.Range {
		if address := p.(*peer).address(); address != "" {
			nodes[name.(string)] = address
		}
	}
	return nodes
}

// An Event is a node that joins or leaves. One that moves does both.
type Event struct {
	Node, Address string
	Joined        bool
}

// Watch tells notify of each node there is, and then of each change, until cancel
// is called. notify must neither block nor call the cluster.
func (c *Cluster) Watch(notify func(Event)) (cancel func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	nodes := c.nodes()
	for _, name := range slices.Sorted(maps.Keys(nodes)) {
		notify(Event{name, nodes[name], true})
	}
	c.watchers[&notify] = struct{}{}
	return func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		delete(c.watchers, &notify)
	}
}
