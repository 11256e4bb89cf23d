package cluster

import (
	"cmp"
	"slices"
)

// Traffic counts what has crossed links.
type Traffic struct {
	MessagesIn, MessagesOut, BytesIn, BytesOut uint64
}

// LinkStats is one link at one moment.
type LinkStats struct {
	// Kind is "outgoing", "incoming" or "harbor".
	Kind string
	// Peer is a node's name. An incoming link has only an address, which is no good as a metric's label.
	Peer string
	// Connected is false while the link waits for an address or a connection.
	Connected bool
	// Calls wait for this link's answer.
	Calls       int
	QueuedBytes int
	Traffic
}

// Stats is the state of a node's links. Its counters only rise.
type Stats struct {
	Links []LinkStats
	// Traffic includes the links that have ended.
	Traffic
	// Opened counts the links that have connected.
	Opened uint64
	// FailedCalls had no answer because of a link or an absent node. DroppedSends are those known to be lost.
	FailedCalls, DroppedSends uint64
	// Nodes are listed or discovered.
	Nodes int
	// UsesEtcd says whether EtcdUp means anything.
	UsesEtcd, EtcdUp bool
}

// Stats returns the counters, with the links in order of kind and peer.
func (c *Cluster) Stats() Stats {
	links, total, opened := c.network.Snapshot()
	stats := Stats{
		Traffic: Traffic(total), Opened: opened, Nodes: len(c.Nodes()),
		FailedCalls: c.network.FailedCalls.Load(), DroppedSends: c.network.Dropped.Load(),
		UsesEtcd: c.discovery != nil, EtcdUp: c.discovery != nil && c.discovery.directory.InTouch(),
	}
	for _, l := range links {
		kind, peer, calls := l.Owner.Describe()
		stats.Links = append(stats.Links, LinkStats{kind, peer, l.Connected(), calls, l.Queued(), Traffic(l.Traffic())})
	}
	slices.SortFunc(stats.Links, func(a, b LinkStats) int { return cmp.Or(cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Peer, b.Peer)) })
	return stats
}
