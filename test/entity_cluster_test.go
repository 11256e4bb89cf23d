//go:build unix

package test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var (
	entitySeed   = flag.Uint64("entity-seed", 1, "the seed of the entities' chaos test")
	entityRounds = flag.Int("entity-rounds", 1, "how often that test does each of its deeds")
)

// An entityCluster is an etcd and a Redis, and the nodes that have used them.
type entityCluster struct {
	t     *testing.T
	etcd  *etcdServer
	store string
	times string
	all   []*clusterNode
}

func newEntityCluster(t *testing.T, lease, peerTimeout int) *entityCluster {
	c := &entityCluster{t: t, etcd: startEtcd(t), times: fmt.Sprintf("lease = %d\npeer_timeout = %d\n", lease, peerTimeout)}
	_, c.store = startDurableRedis(t)
	return c
}

func (c *entityCluster) join(name, more string) *clusterNode {
	c.t.Helper()
	n := startEntityNode(c.t, entitySettings(c.store, c.etcd.member(name, 0)+c.times)+more)
	n.gives(`function homes() local seen, names = {}, {} for id = 1, 40 do seen[ask(id, "luanet.node_name()")] = true end `+
		`for name in pairs(seen) do table.insert(names, name) end table.sort(names) return table.unpack(names) end`, "")
	c.all = append(c.all, n)
	return n
}

func stopInOrder(n *clusterNode) {
	n.t.Helper()
	n.signal(syscall.SIGTERM)
	require.Zero(n.t, n.wait().status, n.stderr.String())
}

func TestEntitiesMoveWithoutLoss(t *testing.T) {
	t.Parallel()
	c := newEntityCluster(t, 20, 20)
	gate, a := c.join("gate", "kinds = []"), c.join("a", "")
	gate.gives(`for id = 1, 40 do ask(id, "state.gold = ...", id) end return homes()`, "a")
	gate.gives(`entity.running("puppet", 1), entity.running("puppet", 41), entity.running("puppet", 41)`, "true false false")
	gate.gives(`ask(1, "error 'no luck'")`, `call failed: service puppet "1".* on node "a" failed: .* raised an error: code:1: no luck`)
	gate.gives(`clerks.hire("call", 6, 8, "relay", 1) clerks.hire("send", 6, 8, "note", 1) clerks.await(20)`, "")

	b := c.join("b", "")
	b.gives(`clerks.hire("local", 3, 8, "note", 1)`, "")
	gate.comesToGive(`homes()`, "a b")
	c.join("c", "kinds = ['ledger']")
	gate.gives(`clerks.await(50) return homes()`, "a b")
	stopInOrder(a)
	gate.gives(`for id = 1, 40 do assert(ask(id, "state.gold") == id) end return homes()`, "b")
	b.gives(`clerks.dismiss()`, "")
	c.join("a", "")
	stopInOrder(b)

	gate.gives(`clerks.await(20) clerks.dismiss()`, "")
	assert.Greater(t, checkLedgers(t, gate, 8, c.all), 200)
	assert.NotContains(t, gate.stdout.String(), "failed\t")
	for _, n := range c.all {
		assert.NotContains(t, n.stderr.String(), "must move")
	}
}

func TestARequestCannotKeepAnEntityFromMoving(t *testing.T) {
	t.Parallel()
	c := newEntityCluster(t, 20, 20)
	a := c.join("a", "")
	a.gives(`homes()`, "a")
	gate := c.join("gate", "kinds = []")
	gate.gives(`skynet.fork(function() failure = select(2, pcall(ask, 1, "state.gold = 1 skynet.wait()")) end)`, "thread.*")
	gate.comesToGive(`ask(1, "state.gold")`, "1")
	b := c.join("b", "")
	b.gives(`ask(41, "")`, "")
	gate.comesToGive(`ask(2, "luanet.node_name()") .. ask(3, "luanet.node_name()") .. ask(4, "luanet.node_name()") .. ask(5, "luanet.node_name()")`, ".*b.*")
	stopInOrder(a)
	gate.comesToGive(`failure`, ".*gave up the request, which was still in progress when the entity had to move")
	gate.gives(`ask(1, "state.gold, luanet.node_name()")`, "1 b")
}

func TestASendOutlastsTheScriptThatMadeIt(t *testing.T) {
	t.Parallel()
	c := newEntityCluster(t, 20, 20)
	folder := puppetProject(t, `entity.send("puppet", 1, "state.gold = state.gold + 1")`)
	files{"game/luanet.toml": entitySettings(c.store, c.etcd.member("brief", 0))}.writeTo(t, folder)
	succeed(t, folder, "game/main.lua")
	assert.Contains(t, storedPuppet(t, folder, "1"), "gold = 101,")
	host := c.join("host", "")
	host.gives(`ask(2, "")`, "")
	succeed(t, folder, "game/main.lua")
	host.comesToGive(`ask(1, "state.gold")`, "102")
}

func TestEntitiesOutliveEtcdAndTheirNode(t *testing.T) {
	t.Parallel()
	c := newEntityCluster(t, 3, 5)
	a, b := c.join("a", ""), c.join("b", "")
	a.comesToGive(`homes()`, "a b")
	a.gives(`for id = 1, 40 do ask(id, "state.gold = 1 entity.save() state.gold = 2") end`, "")
	b.gives(`homes()`, "a b")

	c.etcd.killAndWait()
	a.await("cluster: lost etcd")
	time.Sleep(3 * time.Second) // past the lease
	b.gives(`for id = 1, 40 do assert(ask(id, "entity.save() return state.gold") == 2) end return homes()`, "a b")
	c.etcd.start(t)
	a.await("etcd is back")

	b.killAndWait()
	a.comesToGive(`homes()`, "a")
	a.gives(`for id = 1, 40 do assert(ask(id, "state.gold") == 2) end`, "")

	filed := startEntityNode(t, strings.Replace(entitySettings("", c.etcd.member("filed", 0)), `store = ""`, "", 1))
	filed.gives(`ask(1, "")`, ".*entities.db cannot be a cluster's entity store.*")
}

func TestEntityChaos(t *testing.T) {
	t.Parallel()
	const ledgers, lease = 30, 2
	random, c := rand.New(rand.NewPCG(*entitySeed, 0)), newEntityCluster(t, lease, 2)
	nodes := make([]*clusterNode, 3)
	join := func(i int) {
		nodes[i] = c.join(fmt.Sprint("n", i), "")
		nodes[i].gives(fmt.Sprintf(`math.randomseed(%d) clerks.hire("k%d", 4, %d, "keep", 2) clerks.hire("r%[2]d", 2, %[3]d, "relay", 2)`,
			random.Int32(), len(c.all), ledgers), "")
	}
	progress := func(n *clusterNode) { n.gives(`clerks.await(30)`, "") }
	deeds := []func(i int){
		func(i int) {
			nodes[i].killAndWait()
			progress(nodes[(i+1)%3])
			join(i)
		},
		func(i int) {
			left := fmt.Sprintf(`luanet.nodes().n%d`, i)
			nodes[(i+1)%3].comesToGive(left, "127.*")
			nodes[i].signal(syscall.SIGSTOP)
			nodes[(i+1)%3].comesToGive(left, "nil")
			progress(nodes[(i+1)%3])
			nodes[i].signal(syscall.SIGCONT)
		},
		func(i int) {
			nodes[i].signal(syscall.SIGTERM)
			nodes[i].wait()
			join(i)
		},
		func(int) {
			c.etcd.killAndWait()
			time.Sleep(time.Duration(random.IntN(1500*lease)) * time.Millisecond)
			c.etcd.start(t)
		},
	}
	for i := range nodes {
		join(i)
	}
	script := slices.Repeat(deeds, *entityRounds)
	random.Shuffle(len(script), func(a, b int) { script[a], script[b] = script[b], script[a] })
	for _, deed := range script {
		progress(nodes[random.IntN(3)])
		deed(random.IntN(3))
	}
	for _, n := range nodes {
		progress(n)
	}
	for _, n := range nodes {
		n.gives(`clerks.dismiss()`, "")
	}
	// A node of its own reads the store once the others have gone, so it sees nothing but what is stored.
	for _, n := range nodes {
		n.killAndWait()
	}
	receipts := checkLedgers(t, startEntityNode(t, entitySettings(c.store, "")), ledgers, c.all)
	assert.Greater(t, receipts, 200)
	t.Logf("seed %d: %d acknowledged saves over %d lives of nodes", *entitySeed, receipts, len(c.all))
}
