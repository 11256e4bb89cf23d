// Package cluster gives Lua services the other nodes of a cluster. It is the module
// cluster.core, on which skynet.cluster, skynet.harbor and luanet's node functions are built.
package cluster

import (
	"context"
	"fmt"
	"log/slog"
	"sync"

	"luanet/core/cluster"
	"luanet/luabind/internal/host"
	"luanet/luabind/internal/host/pack"
)

// Settings say how a node takes part in a cluster.
type Settings struct {
	Links cluster.Options
	// Member has no Endpoints on a node that uses no etcd. Its Name and Listen count all the same.
	Member cluster.Membership
	Nodes  map[string]string
}

// A node is the cluster that all services of a node share.
type node struct {
	*cluster.Cluster
	name string

	mu sync.Mutex
	// seeded is set once the file of the cluster setting has been applied.
	seeded bool
}

func newNode(n *host.Node, settings Settings) *node {
	options := settings.Links
	options.Bytes = pack.Export
	options.Log = func(level slog.Level, text string) { n.Log(0, level, text) }
	links := cluster.New(n.Core, options)
	n.Stopping.Listeners.Add(links)
	n.Stopping.Flushers.Add(links)
	n.Stopping.Closers.Add(links)
	return &node{Cluster: links, name: settings.Member.Name}
}

// clusters makes one with the default settings if Start has made none.
var clusters = host.Part[node]{New: func(n *host.Node) *node { return newNode(n, Settings{}) }}

// Start applies the settings, and joins the nodes in etcd if they name one. It must come before the node boots.
func Start(n *host.Node, settings Settings) error {
	c, member := newNode(n, settings), settings.Member
	clusters.Set(n, c)
	if err := c.Reload(settings.Nodes); err != nil {
		return fmt.Errorf("cluster.nodes: %w", err)
	}
	var err error
	switch {
	case len(member.Endpoints) > 0:
		member.Evicted = func(cause error) {
			n.Log(0, slog.LevelError, "cluster: stopping: "+cause.Error())
			n.Stopping.Stop(1)
		}
		n.On.Started.Add(c.Starting())
		err = c.Join(context.Background(), member)
	case member.Listen != "":
		n.On.Started.Add(c.Starting())
		_, err = c.Listen(member.Listen, 0)
	}
	if err != nil {
		return fmt.Errorf("cannot join the cluster: %w", err)
	}
	return nil
}

// Of returns a node's cluster.
func Of(n *host.Node) *cluster.Cluster { return clusters.Of(n).Cluster }

// Stats returns the counters of a node's links, or false if it has not used the cluster. Any goroutine may call it.
func Stats(n *host.Node) (cluster.Stats, bool) {
	if c := clusters.Existing(n); c != nil {
		return c.Stats(), true
	}
	return cluster.Stats{}, false
}
