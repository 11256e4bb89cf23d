package cluster

import (
	"context"
	"errors"
	"log/slog"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"

	"luanet/core"
	"luanet/core/cluster/internal/directory"
	"luanet/core/cluster/internal/harbor"
	"luanet/core/cluster/internal/link"
)

const (
	nodesFolder   = "nodes/"
	harborsFolder = "harbors/"
)

// discovery applies what etcd says to the list of nodes and to the harbor.
type discovery struct {
	cluster   *Cluster
	directory *directory.Directory
	release   func()
	closeOnce sync.Once
	handles   atomic.Pointer[harbor.Handles]
	board     Board
	// members belongs to changed, whose calls never overlap.
	members map[string]record

	// ready is closed once Join has set the rest.
	ready       chan struct{}
	self        record
	ownsAddress bool
	keys        []string
	// These are nil on a node without a harbor id.
	router *harbor.Router
	names  *harbor.Names
}

func (d *discovery) changed(key, value string) {
	folder, name, _ := strings.Cut(key, "/")
	switch folder + "/" {
	case nodesFolder:
		d.nodeChanged(name, parseRecord(value))
	case harborsFolder:
		if id, err := strconv.ParseUint(name, 10, 8); err == nil && id != 0 && d.router != nil {
			var member *harbor.Member
			if r := parseRecord(value); r.Address != "" {
				member = &harbor.Member{Name: r.Name, Address: r.Address, Life: r.Life}
			}
			d.router.SetMember(uint8(id), member)
		}
	case boardFolder:
		d.board.changed(key, value)
	case harbor.NamesFolder:
		if d.names != nil {
			d.names.Set(name, value)
		}
	}
}

func (d *discovery) nodeChanged(name string, now record) {
	c := d.cluster
	if name == d.self.Name {
		c.discover(name, d.self.Address)
		return
	}
	before, known := d.members[name]
	if known && before.Life == now.Life && before.Address == now.Address {
		return
	}
	if known {
		delete(d.members, name)
		c.network.Logf(slog.LevelInfo, "cluster: node %q has left", name)
		c.discover(name, "")
	}
	if now.Address != "" {
		d.members[name] = now
		c.network.Logf(slog.LevelInfo, "cluster: node %q is at %s", name, now.Address)
		c.discover(name, now.Address)
	}
}

// regranted writes the reserve of handles again, in case etcd has lost its data.
func (d *discovery) regranted() {
	if handles := d.handles.Load(); handles != nil {
		handles.Refresh()
	}
}

// announceStop lets a successor know to wait for this node, though its port is free.
func (d *discovery) announceStop() {
	stopping := d.self
	stopping.Stopping = true
	for _, key := range d.keys {
		d.directory.Want(key, stopping.String())
	}
}

func (d *discovery) close() {
	d.closeOnce.Do(func() {
		d.directory.Close()
		d.release()
	})
}

func (d *discovery) acceptHarbor(stream *link.Stream) error {
	ctx, cancel := context.WithTimeout(d.cluster.ctx, d.cluster.network.Timeout)
	defer cancel()
	select {
	case <-d.ready:
	case <-ctx.Done():
		return errors.New("it greets a harbor, and this node has not joined yet")
	}
	if d.router == nil {
		return errors.New("it greets a harbor, and this node has no harbor id")
	}
	defer context.AfterFunc(ctx, stream.Sever)()
	return d.router.Accept(ctx, stream)
}

// Name returns the name that the node has joined under, or "".
func (c *Cluster) Name() string {
	if c.discovery == nil {
		return ""
	}
	return c.discovery.self.Name
}

// A Harbor is the part of a cluster in which handles and global names cross nodes.
type Harbor struct{ d *discovery }

// Harbor returns nil unless the node has a harbor id and has joined.
func (c *Cluster) Harbor() *Harbor {
	if c.discovery == nil || c.discovery.router == nil {
		return nil
	}
	return &Harbor{c.discovery}
}

// Claim gives a global name to a service until that exits or this node leaves. It does not wait.
// A name that is taken goes to the service once it is free. One that begins with a
// dot cannot be sent to, and serves to elect one of the services that claim it.
// A standby expects the name to be taken, so that is not logged.
func (h *Harbor) Claim(name string, service core.Handle, standby bool) {
	h.d.names.Claim(name, service, standby)
}

// AwaitName returns the owner of a global name, once it has one.
func (h *Harbor) AwaitName(ctx context.Context, name string) (core.Handle, error) {
	return h.d.names.Await(ctx, name)
}

// AwaitUp returns once a link to that harbor is open.
func (h *Harbor) AwaitUp(ctx context.Context, id uint8) error { return h.d.router.AwaitUp(ctx, id) }

// AwaitDown returns once the link to that harbor breaks, or at once if the harbor is absent.
func (h *Harbor) AwaitDown(ctx context.Context, id uint8) error { return h.d.router.AwaitDown(ctx, id) }

// EtcdLost returns a channel that is closed once the node has been without etcd for as long as its lease.
func (h *Harbor) EtcdLost() <-chan struct{} { return h.d.directory.Lost() }
