package entity

import (
	"errors"
	"maps"
	"slices"
	"sync"
	"sync/atomic"

	"luanet/core"
	"luanet/luabind/internal/module/entity/store"
)

// shardCount and shardOf must be the same on all nodes of a cluster. More shards
// would share out more evenly, and cost a key in etcd each.
const shardCount = 1024

var errStopping = errors.New("the node is stopping")

// shardOf is FNV-1a, with the high bits folded in.
func shardOf(id []byte) int {
	hash := uint32(2166136261)
	for _, b := range id {
		hash = (hash ^ uint32(b)) * 16777619
	}
	return int((hash ^ hash>>16) % shardCount)
}

type kind struct {
	*Entities
	name   string
	shards [shardCount]shard

	running, starts, failedStarts, saves, failedSaves, conflicts atomic.Int64
}

func newKind(n *Entities, name string) *kind {
	k := &kind{Entities: n, name: name}
	for i := range k.shards {
		k.shards[i].kind, k.shards[i].direct = k, true
	}
	return k
}

// eachShard calls visit with the shard's lock held.
func (k *kind) eachShard(visit func(sh *shard)) {
	for i := range k.shards {
		sh := &k.shards[i]
		sh.mu.Lock()
		visit(sh)
		sh.mu.Unlock()
	}
}

// A shard holds some of a kind's entities. Its methods expect mu to be held.
type shard struct {
	mu       sync.Mutex
	kind     *kind
	entities map[string]*entity
	// direct is true while this node owns the shard, and no earlier message waits in route.
	direct bool
	// route is nil on a node that runs alone.
	route *route
}

// admit gives m to its entity, and starts that if need be. worker may be nil.
func (sh *shard) admit(id []byte, m *core.Message, worker *core.Worker) error {
	k, e := sh.kind, sh.entities[string(id)]
	if e != nil && e.phase == running {
		var err error
		if worker != nil {
			err = worker.SendLocked(e.handle, m)
		} else {
			err = k.node.Core.Send(e.handle, m)
		}
		if err == nil || !errors.Is(err, core.ErrNoService) {
			return err
		}
		e.phase = leaving // it was killed, and its end is on the way
	}
	if !k.mayStart() {
		return errStopping
	}
	if e == nil {
		if sh.entities == nil {
			sh.entities = map[string]*entity{}
		}
		e = &entity{shard: sh, id: string(id)}
		sh.entities[e.id] = e
	}
	return e.hold(m)
}

// isRunning stays true until an entity that leaves has saved.
func (sh *shard) isRunning(id []byte) bool {
	e := sh.entities[string(id)]
	return e != nil && (e.writing != nil || e.life != nil && (e.life.finished || sh.kind.node.Core.Lookup(e.handle) != nil))
}

// inOrder returns the entities by id, so that a test's order can be replayed.
func (sh *shard) inOrder() []*entity {
	var entities []*entity
	for _, id := range slices.Sorted(maps.Keys(sh.entities)) {
		entities = append(entities, sh.entities[id])
	}
	return entities
}

// askAll has each entity look, at its next quiet moment, whether it is to save or to leave.
func (sh *shard) askAll() {
	for _, e := range sh.inOrder() {
		if e.phase == running {
			e.life.service.WhenQuiet()
		}
	}
}

// abandon ends the entities without a save, and fails what they hold.
func (sh *shard) abandon(reason string) {
	for _, e := range sh.inOrder() {
		e.abandon(reason)
	}
}

func (sh *shard) moving() bool { return sh.route != nil && sh.route.closing }

func (sh *shard) key(id string) store.Key { return store.Key{Kind: sh.kind.name, ID: id} }
