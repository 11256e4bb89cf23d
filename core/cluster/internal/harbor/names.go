package harbor

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"slices"
	"strconv"
	"strings"
	"sync"

	"luanet/core"
	"luanet/core/cluster/internal/directory"
	"luanet/core/cluster/internal/link"
)

// NamesFolder holds the global names in the directory.
const NamesFolder = "names/"

// Names are the global names of all harbors. A name that begins with a dot cannot
// be sent to; it only elects one of the services that claim it.
type Names struct {
	network   *link.Network
	directory *directory.Directory

	// mu is taken before the node's lock on global names.
	mu      sync.Mutex
	owners  map[string]core.Handle
	claims  map[string]*claim
	waiters map[string]map[chan struct{}]struct{}
}

// A claim is a service of this node that has a name, or takes it when it is free.
type claim struct {
	handle  core.Handle
	standby bool
	// next are this node's later claimants.
	next []core.Handle
}

// NewNames returns an empty table, for Set to fill.
func NewNames(network *link.Network, d *directory.Directory) *Names {
	return &Names{
		network: network, directory: d,
		owners: map[string]core.Handle{}, claims: map[string]*claim{}, waiters: map[string]map[chan struct{}]struct{}{},
	}
}

func isElection(name string) bool { return strings.HasPrefix(name, ".") }

// Claim gives a name to a service until that exits. If the name is taken, the service gets it once it is free.
func (n *Names) Claim(name string, h core.Handle, standby bool) {
	if !n.enter(name, h, standby) {
		return
	}
	if !n.network.Node.IsRemote(h) {
		n.network.Node.Watch(h, func() { n.withdraw(name, h) })
	}
}

func (n *Names) enter(name string, h core.Handle, standby bool) (isNew bool) {
	n.mu.Lock()
	defer n.mu.Unlock()
	c, owner := n.claims[name], n.owner(name)
	if c != nil && (c.handle == h || slices.Contains(c.next, h)) {
		return false
	}
	if c != nil {
		c.next = append(c.next, h)
		owner = cmp.Or(owner, c.handle)
	} else {
		n.claims[name] = &claim{handle: h, standby: standby}
		n.directory.Want(NamesFolder+name, fmt.Sprintf("%08x", uint32(h)))
	}
	switch {
	case isElection(name):
	case owner == 0:
		n.network.Node.BindGlobal(name, 0) // holds messages until etcd has decided
	case owner != h && !standby:
		n.reportTaken(name, owner, h)
	}
	return true
}

func (n *Names) reportTaken(name string, owner, claimant core.Handle) {
	n.network.Logf(slog.LevelWarn, "harbor: the global name %q belongs to %v; %v gets it when that is gone", name, owner, claimant)
}

func (n *Names) withdraw(name string, h core.Handle) {
	n.mu.Lock()
	defer n.mu.Unlock()
	c := n.claims[name]
	switch {
	case c.handle != h:
		c.next = slices.DeleteFunc(c.next, func(other core.Handle) bool { return other == h })
	case len(c.next) > 0:
		c.handle, c.next = c.next[0], c.next[1:]
		n.directory.Want(NamesFolder+name, fmt.Sprintf("%08x", uint32(c.handle)))
		if n.owners[name] == h && !isElection(name) {
			n.network.Node.BindGlobal(name, 0)
		}
	default:
		delete(n.claims, name)
		n.directory.Drop(NamesFolder + name)
		if !isElection(name) && n.network.Node.ResolveGlobal(name) == 0 {
			n.network.Node.BindGlobal(name, h) // fails the calls that were held for it
		}
	}
}

// Set records what etcd says of a name. One that has gone stays bound to its last
// owner, so that a call to it fails rather than waits.
func (n *Names) Set(name, value string) {
	number, _ := strconv.ParseUint(value, 16, 32) // anything else counts as no owner
	owner := core.Handle(number)
	n.mu.Lock()
	defer n.mu.Unlock()
	if owner == 0 {
		delete(n.owners, name)
	} else {
		n.owners[name] = owner
	}
	if c := n.claims[name]; !isElection(name) && owner != 0 && (c == nil || !n.isDead(owner)) {
		if c != nil && !c.standby && c.handle != owner && n.network.Node.IsRemote(owner) {
			n.reportTaken(name, owner, c.handle)
		}
		n.network.Node.BindGlobal(name, owner)
	}
	for waiter := range n.waiters[name] {
		close(waiter)
	}
	delete(n.waiters, name)
}

func (n *Names) isDead(h core.Handle) bool {
	return !n.network.Node.IsRemote(h) && n.network.Node.Lookup(h) == nil
}

// owner expects mu to be held.
func (n *Names) owner(name string) core.Handle {
	if owner := n.owners[name]; !n.isDead(owner) {
		return owner
	}
	return 0
}

// Await returns the owner of a name, once there is one.
func (n *Names) Await(ctx context.Context, name string) (core.Handle, error) {
	n.mu.Lock()
	defer n.mu.Unlock()
	for ctx.Err() == nil {
		if owner := n.owner(name); owner != 0 {
			return owner, nil
		}
		if n.waiters[name] == nil {
			n.waiters[name] = map[chan struct{}]struct{}{}
		}
		changed := make(chan struct{})
		n.waiters[name][changed] = struct{}{}
		n.mu.Unlock()
		select {
		case <-changed:
		case <-ctx.Done():
		}
		n.mu.Lock()
		if delete(n.waiters[name], changed); len(n.waiters[name]) == 0 {
			delete(n.waiters, name)
		}
	}
	return 0, ctx.Err()
}
