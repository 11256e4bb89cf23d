package cluster

import (
	"context"
	"fmt"
	"sync"

	"luanet/core"
)

// names are what other nodes reach as "@name". A service has one at most.
type names struct {
	mu       sync.RWMutex
	byName   map[string]core.Handle
	byHandle map[core.Handle]string
	// starting, unless nil, ends when the node has had its time to register names. added is closed at each new one till then.
	starting context.Context
	added    chan struct{}
}

// Register gives a service the name by which other nodes reach it, in place of any it had.
// The name of a service that has exited is free.
func (c *Cluster) Register(name string, h core.Handle) error {
	n := &c.names
	n.mu.Lock()
	if owner := n.byName[name]; owner != 0 && (c.node.IsRemote(owner) || c.node.Lookup(owner) != nil) {
		n.mu.Unlock()
		return fmt.Errorf("the cluster name %q belongs to %v", name, owner)
	}
	old, renamed := n.byHandle[h]
	if renamed {
		delete(n.byName, old)
	}
	delete(n.byHandle, n.byName[name])
	if n.byName[name], n.byHandle[h] = h, name; n.added != nil {
		close(n.added)
		n.added = make(chan struct{})
	}
	n.mu.Unlock()
	return nil
}

// Unregister frees a name, and returns the service that had it, or zero.
func (c *Cluster) Unregister(name string) core.Handle {
	n := &c.names
	n.mu.Lock()
	defer n.mu.Unlock()
	h := n.byName[name]
	delete(n.byName, name)
	delete(n.byHandle, h)
	return h
}

// Registered returns the service that has a name, or zero.
func (c *Cluster) Registered(name string) core.Handle {
	c.names.mu.RLock()
	defer c.names.mu.RUnlock()
	return c.names.byName[name]
}

// Starting makes a request for an unknown name wait until started is called, or for half
// of PeerTimeout. A node is discovered as soon as it listens, which is before its services exist.
func (c *Cluster) Starting() (started func()) {
	n := &c.names
	n.mu.Lock()
	defer n.mu.Unlock()
	n.starting, started = context.WithTimeout(c.ctx, c.network.Timeout/2)
	n.added = make(chan struct{})
	return started
}

// patiently calls find until it has a handle, or the node is no longer starting.
func (n *names) patiently(find func() core.Handle) core.Handle {
	for {
		n.mu.RLock()
		starting, added := n.starting, n.added
		n.mu.RUnlock()
		over := starting == nil || starting.Err() != nil
		if h := find(); h != 0 || over {
			return h
		}
		select {
		case <-added:
		case <-starting.Done():
		}
	}
}
