package entity

import (
	"encoding/json"
	"fmt"
	"hash/fnv"
	"maps"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"luanet/core"
	"luanet/core/cluster"
	"luanet/luabind/internal/host"
	clustermodule "luanet/luabind/internal/module/cluster"
	"luanet/luabind/internal/module/entity/store"
)

// The folders of the cluster's board.
const (
	hostsFolder  = "entity-hosts/"
	shardsFolder = "entity-shards/"
)

const (
	// News of several nodes often comes together, and is weighed once.
	newsDelay = 20 * time.Millisecond
	// A node that has handed its shards over stays until none has sent to it for quietTime, but no longer than lingerLimit.
	quietTime, lingerLimit = 300 * time.Millisecond, 3 * time.Second
)

// A member is what a node says of itself.
type member struct {
	Hosts []string `json:"hosts"`
	// Uses makes the nodes that host every kind take up one that none has used yet.
	Uses     []string `json:"uses"`
	Draining bool     `json:"draining,omitempty"`
}

// A membership is a node's part in sharing out the shards.
type membership struct {
	*Entities
	links *cluster.Cluster
	board *cluster.Board
	name  string
	// patience is how long a message waits for an owner.
	patience, peerTimeout time.Duration
	life                  uint64
	claims, received      atomic.Uint64
	closed                atomic.Bool

	// Entities.mu guards the rest.
	self    member
	members map[string]member
	// ready is set once the node may host: entities may need what its start service sets up.
	ready, due bool
	published  string
}

// Join spreads the entities over the nodes in etcd. It must come after the node has joined those, and before it boots.
func Join(node *host.Node, lease, peerTimeout time.Duration) {
	n, links := all.Of(node), clustermodule.Of(node)
	c := &membership{
		Entities: n, links: links, board: links.Board(), name: links.Name(), members: map[string]member{},
		// A dead owner's lease can begin anew when etcd elects a leader.
		patience: 2*lease + peerTimeout + moveLimit, peerTimeout: peerTimeout, life: rand.Uint64(),
	}
	n.cluster, n.keeper.receive = c, c.receive
	node.Core.Bind(keeperAddress, n.keeper.handle)
	node.Stopping.Closers.Add(c)
	node.On.Started.Add(func() { c.change(func() { c.ready = true }) })
	c.board.Follow(c.changed)
}

func (c *membership) Close() error {
	c.closed.Store(true)
	return nil
}

// after calls do with the shard's lock held.
func (c *membership) after(delay time.Duration, sh *shard, do func()) {
	time.AfterFunc(delay, func() {
		sh.mu.Lock()
		defer sh.mu.Unlock()
		if !c.closed.Load() {
			do()
		}
	})
}

func (c *membership) newClaim() claim {
	return claim(fmt.Sprintf("%x.%d %s", c.life, c.claims.Add(1), c.name))
}

// know expects mu to be held.
func (c *membership) know(name string) *kind {
	if c.kinds[name] == nil {
		k := newKind(c.Entities, name)
		for i := range k.shards {
			sh := &k.shards[i]
			sh.direct, sh.route = false, &route{shard: sh, ownership: ownership{key: fmt.Sprint(shardsFolder, name, ":", i)}}
		}
		c.kinds[name] = k
	}
	return c.kinds[name]
}

// use is for a kind that a service of this node asks for. It expects mu to be held.
func (c *membership) use(name string) (*kind, error) {
	if c.kinds[name] == nil && !c.node.HasService(name) {
		return nil, fmt.Errorf("there is no kind of entity '%s': no service file has that name, and no node of the cluster hosts it", name)
	}
	if !slices.Contains(c.self.Uses, name) {
		c.self.Uses, c.ready = append(c.self.Uses, name), true
		c.schedule()
	}
	return c.know(name), nil
}

func (c *membership) change(edit func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	edit()
	c.schedule()
}

// schedule expects mu to be held.
func (c *membership) schedule() {
	if !c.due {
		c.due = true
		time.AfterFunc(newsDelay, c.share)
	}
}

func (c *membership) changed(key, value string) {
	if name, isHost := strings.CutPrefix(key, hostsFolder); isHost && name != c.name {
		c.change(func() {
			var m member
			if delete(c.members, name); json.Unmarshal([]byte(value), &m) != nil {
				return
			}
			c.members[name] = m
			for _, kind := range slices.Concat(m.Hosts, m.Uses) {
				c.know(kind)
			}
		})
	} else if rest, isShard := strings.CutPrefix(key, shardsFolder); isShard {
		parts := store.Split(rest)
		if index, err := strconv.ParseUint(parts.ID, 10, 16); err == nil && index < shardCount {
			c.mu.Lock()
			sh := &c.know(parts.Kind).shards[index]
			c.mu.Unlock()
			sh.mu.Lock()
			defer sh.mu.Unlock()
			sh.route.setOwner(claim(value))
		}
	}
}

// share says what this node hosts, and works out which shards it should own.
func (c *membership) share() {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.due = false; c.closed.Load() {
		return
	}
	for _, name := range slices.Concat(c.settings.Kinds, slices.Sorted(maps.Keys(c.kinds))) {
		if c.ready && !slices.Contains(c.self.Hosts, name) && c.hosts(name) {
			c.self.Hosts = append(c.self.Hosts, c.know(name).name)
		}
	}
	if text, _ := json.Marshal(c.self); string(text) != c.published { // plain fields cannot fail
		c.published = string(text)
		c.board.Want(hostsFolder+c.name, c.published)
	}
	c.members[c.name] = c.self
	for _, name := range c.self.Hosts {
		c.shareKind(c.kinds[name])
	}
}

// shareKind gives each shard to the host that draws the highest lot for it, so a node that
// comes or goes moves only its own share. It expects mu to be held.
func (c *membership) shareKind(k *kind) {
	var active, draining []uint64
	for name, m := range c.members {
		if hosts := slices.Contains(m.Hosts, k.name); hosts && m.Draining {
			draining = append(draining, seedOf(name, k.name))
		} else if hosts {
			active = append(active, seedOf(name, k.name))
		}
	}
	candidates, own, index := active, seedOf(c.name, k.name), 0
	if active == nil {
		candidates = draining
	}
	k.eachShard(func(sh *shard) {
		best := candidates[0]
		for _, seed := range candidates {
			if lot(seed, index) > lot(best, index) {
				best = seed
			}
		}
		index++
		sh.route.chosen, sh.route.lastResort = best == own, active == nil
		sh.route.review()
	})
}

func seedOf(node, kind string) uint64 {
	hash := fnv.New64a()
	_, _ = hash.Write([]byte(kind + ":" + node)) // it cannot fail
	return hash.Sum64()
}

// lot is SplitMix64.
func lot(seed uint64, shard int) uint64 {
	x := seed + uint64(shard+1)*0x9e3779b97f4a7c15
	x = (x ^ x>>30) * 0xbf58476d1ce4e5b9
	x = (x ^ x>>27) * 0x94d049bb133111eb
	return x ^ x>>31
}

// receive takes a letter from another node.
func (c *membership) receive(m *core.Message) {
	c.received.Add(1)
	l, name, to, err := openLetter(m)
	if err != nil {
		c.keeper.fail(m, keeperName, err.Error())
		return
	}
	c.mu.Lock()
	k := c.kinds[name]
	c.mu.Unlock()
	if k == nil {
		c.keeper.fail(m, keeperName, notMine)
		return
	}
	sh := &k.shards[shardOf([]byte(l.id))]
	sh.mu.Lock()
	defer sh.mu.Unlock()
	switch r := sh.route; {
	case to == "" || to != r.claim:
		c.keeper.fail(m, keeperName, notMine)
	case sh.direct:
		r.admit(l)
	default:
		if err := r.submit(l); err != nil {
			r.fail(l, "cannot be reached: "+err.Error())
		}
	}
}

// drain hands the shards over. The stop waits for that as it does for a drain hook.
func (c *membership) drain() {
	c.change(func() { c.self.Draining = true })
	draining := &c.node.Stopping.Hooks.Draining
	draining.Add(1)
	go func() {
		defer draining.Add(-1)
		had := c.countShards(func(r *route) bool { return r.owned })
		c.share()
		c.awaitNone(time.Time{}, func(r *route) bool {
			return r.owned && !r.lastResort || r.holdsSends()
		})
		if c.countShards(func(r *route) bool { return r.owned }) >= had {
			return
		}
		// The other nodes go on sending here until etcd has told them.
		limit := time.Now().Add(lingerLimit)
		c.awaitNone(limit, func(r *route) bool { return !r.owned && r.owner.node() == c.name })
		for seen := ^uint64(0); seen != c.received.Load() && time.Now().Before(limit); time.Sleep(quietTime) {
			seen = c.received.Load()
		}
	}()
}

func (c *membership) countShards(matches func(r *route) bool) (count int) {
	c.eachShard(func(sh *shard) {
		if matches(sh.route) {
			count++
		}
	})
	return count
}

// awaitNone takes a zero limit for none.
func (c *membership) awaitNone(limit time.Time, matches func(r *route) bool) {
	for !c.closed.Load() && (limit.IsZero() || time.Now().Before(limit)) && c.countShards(matches) > 0 {
		time.Sleep(newsDelay)
	}
}
