// Package entity is luanet.entity: one service for each kind and id, with a table that is stored.
//
// The ids of a kind fall into shards (shard.go). A shard's lock guards its entities, and a message
// goes into an entity's mailbox under that lock, so shutting an entity's door is exact: a message is
// either in the mailbox or held. An entity (entity.go) outlasts the services that stand for it, its
// lives (life.go). What a life never began goes back to the front of what is held, and the next life has it.
//
// An entity has one write in flight (saving.go), and a new life loads only after that. The store
// compares versions, which is what keeps two owners from both saving.
//
// In a cluster one node owns each shard (ownership.go), and the others forward to it (route.go).
// Once a shard has admitted a message, this node serves it. Before that it may go elsewhere.
//
// Locks are taken in this order: Entities.mu, a shard's, then the keeper's, the cluster's or the node's.
package entity

import (
	"context"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"luanet/luabind/internal/host"
	"luanet/luabind/internal/module/entity/store"
)

const (
	// lateStarts is how long entities still start once the stop has begun to end them.
	// A service that calls one in a loop would otherwise keep the node from ending.
	lateStarts = time.Second
	// A store that is down fails every entity at once, so only so many lines are logged in a period.
	complaintBurst, complaintPeriod = 20, 10 * time.Second
)

// Settings say where a node's entities are stored, and which it runs.
type Settings struct {
	// Place is empty for a store in memory.
	Place store.Place
	// Kinds, unless nil, are the only ones that the node hosts.
	Kinds []string
	// Refusal, unless nil, is why the node can use no entities.
	Refusal      error
	MailboxLimit int
}

// Entities are those of one node.
type Entities struct {
	node     *host.Node
	settings Settings
	journal  *store.Journal
	memory   *store.Memory
	keeper   *keeper
	// cluster is nil on a node that runs alone.
	cluster *membership
	// endingSince is when the stop first ended an entity.
	endingSince atomic.Pointer[time.Time]

	mu    sync.Mutex
	kinds map[string]*kind

	complaintsMu    sync.Mutex
	complaints      int
	complaintsSince time.Time
}

var (
	settings host.Part[Settings]
	all      = host.Part[Entities]{New: newEntities}
)

// Attach gives a node its settings. Nothing is opened or started before an entity is used.
func Attach(node *host.Node, s Settings) { settings.Set(node, &s) }

func newEntities(node *host.Node) *Entities {
	n := &Entities{node: node, settings: *settings.Of(node), kinds: map[string]*kind{}, keeper: newKeeper(node.Core)}
	if n.settings.Place == "" {
		n.memory = &store.Memory{}
		n.journal = store.NewMemoryJournal(n.memory)
	} else {
		n.journal = store.NewJournal(n.settings.Place, func(text string) { node.Log(0, slog.LevelWarn, text) })
	}
	node.Stopping.Listeners.Add(n)
	node.Stopping.Flushers.Add(n)
	node.Stopping.Closers.Add(n.journal)
	return n
}

func (n *Entities) hosts(name string) bool {
	return (n.settings.Kinds == nil || slices.Contains(n.settings.Kinds, name)) && n.node.HasService(name)
}

// kind returns a kind that a service has asked for.
func (n *Entities) kind(name string) (*kind, error) {
	if n.settings.Refusal != nil {
		return nil, n.settings.Refusal
	}
	if err := store.CheckKind(name); err != nil {
		return nil, err
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.cluster != nil {
		return n.cluster.use(name)
	}
	switch {
	case n.kinds[name] != nil:
	case !n.node.HasService(name):
		return nil, fmt.Errorf("there is no kind of entity '%s': no service file has that name", name)
	case !n.hosts(name):
		return nil, fmt.Errorf("no node hosts the kind '%s': entity.kinds leaves it out, and this node is in no cluster", name)
	default:
		n.kinds[name] = newKind(n, name)
	}
	return n.kinds[name], nil
}

func (n *Entities) sortedKinds() []*kind {
	n.mu.Lock()
	defer n.mu.Unlock()
	var kinds []*kind
	for _, name := range slices.Sorted(maps.Keys(n.kinds)) {
		kinds = append(kinds, n.kinds[name])
	}
	return kinds
}

// eachShard calls visit with the shard's lock held.
func (n *Entities) eachShard(visit func(sh *shard)) {
	for _, k := range n.sortedKinds() {
		k.eachShard(visit)
	}
}

// StopListening has each entity save as a stop or a drain begins.
func (n *Entities) StopListening() {
	n.eachShard((*shard).askAll)
	if n.cluster != nil {
		n.cluster.drain()
	}
}

// Stop waits for the last saves.
func (n *Entities) Stop(ctx context.Context) {
	n.journal.Flush(ctx)
	n.eachShard(func(sh *shard) {
		for _, e := range sh.entities {
			e.failHeld("cannot start: the node has stopped", true)
		}
		if r := sh.route; r != nil {
			for _, l := range slices.Concat(r.returned, r.waiting) {
				r.fail(l, "was not reached before this node stopped")
			}
			r.returned, r.waiting = nil, nil
		}
	})
}

func (n *Entities) mayStart() bool {
	since := n.endingSince.Load()
	return since == nil || time.Since(*since) < lateStarts || n.node.Stopping.Hooks.Stopping.Load() > 0
}

func (n *Entities) complain(format string, args ...any) {
	n.complaintsMu.Lock()
	if time.Since(n.complaintsSince) > complaintPeriod {
		n.complaints, n.complaintsSince = 0, time.Now()
	}
	n.complaints++
	count := n.complaints
	n.complaintsMu.Unlock()
	if count == complaintBurst {
		format += fmt.Sprintf(" (further errors of entities are left out for up to %v)", complaintPeriod)
	}
	if count <= complaintBurst {
		n.node.Log(0, slog.LevelError, fmt.Sprintf(format, args...))
	}
}

// Checkpoint is for tests, whose store is in memory. It ends every entity without a save,
// and returns a function that does so again and puts the store back as it is now.
func Checkpoint(node *host.Node) (restore func()) {
	var records map[store.Key]store.Record
	if n := all.Existing(node); n != nil {
		n.eachShard(func(sh *shard) { sh.abandon("was ended between two tests") })
		records = n.memory.Records()
	}
	return func() {
		if n := all.Existing(node); n != nil {
			n.eachShard(func(sh *shard) { sh.abandon("was ended between two tests") })
			n.memory.Reset(records)
		}
	}
}
