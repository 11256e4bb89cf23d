//go:build unix

package test

import (
	"fmt"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestHarborsRouteEveryKindOfMessage(t *testing.T) {
	t.Parallel()
	etcd := startEtcd(t)
	a := startClusterNode(t, etcd.member("a", 1))
	a.gives(`skynet.send("DESK_B", "lua", "note", "before the name") skynet.fork(function() harbor.connect(2) connected = true end)`, "")
	a.gives(`connected`, "nil")
	b, c := startClusterNode(t, etcd.member("b", 2)), startClusterNode(t, etcd.member("c", 255))
	b.gives(`skynet.name("DESK_B", desk)`, "")
	c.gives(`harbor.globalname("DESK_C", desk)`, "")
	a.gives(`b, c = harbor.queryname "DESK_B", harbor.queryname "DESK_C" return b, skynet.harbor(c)`, b.eval("desk")+" 255 true")
	a.gives(`skynet.call(b, "lua", "notes"), skynet.call(c, "lua", "who"), skynet.call(skynet.address(c), "lua", "who")`, "before the name c c")
	a.comesToGive(`connected`, "true")

	a.gives(`skynet.call(b, "lua", "echo", { list = { 1 << 62 | 1 } }).list[1], #skynet.call(b, "lua", "echo", ("x"):rep(3000000))`, "4611686018427387905 3000000")
	a.gives(`skynet.register_protocol { name = "text", id = 0, pack = tostring, unpack = skynet.tostring } return skynet.call(b, "text", "hi")`, "HI")
	a.gives(`type(skynet.call(b, "debug", "STAT"))`, "table")
	a.gives(`skynet.call(b, "lua", "pass", c, "who"), skynet.call(b, "lua", "pass", desk, "who")`, "c a")
	a.gives(`skynet.call(b, "lua", "raise")`, `call failed: service :02\w+ \(desk\), asked for "raise", raised an error: .*on purpose`)
	a.gives(`skynet.send(b, "lua", "note", (skynet.pack()))`, ".*holds a pointer.*")
	a.gives(`datacenter.set("k", "from a")`, "nil")
	c.gives(`datacenter.get "k"`, "from a")

	channel := b.eval(`channel = require("skynet.multicast").new() return channel.channel`)
	a.gives(`channel = require("skynet.multicast").new { channel = `+channel+`, dispatch = function(_, _, t) heard = t.text end } channel:subscribe()`, "")
	b.gives(`luanet.every(5, function() channel:publish { text = "news" } end) ~= nil`, "true")
	a.comesToGive(`heard`, "news")

	b.gives(`skynet.name("DESK_C", desk)`, "")
	b.await(`the global name "DESK_C" belongs to :ff`)
	a.gives(`luanet.on_exit(c, function() gone = true end) return skynet.call(c, "lua", "quit")`, "call failed: .*exited before it replied")
	a.comesToGive(`gone, skynet.call("DESK_C", "lua", "who")`, "true b")
	a.gives(`skynet.call(c, "lua", "who")`, "call failed: .*no such service")

	twin := launchClusterNode(t, etcd.member("d", 2)).wait()
	assert.Equal(t, 1, twin.status)
	assert.Contains(t, twin.stderr, `harbor id 2 is in use by node "b"`)
	assert.NotContains(t, c.stderr.String(), "DATACENTER")
}

func TestHarborsShareOneUniqueService(t *testing.T) {
	t.Parallel()
	etcd := startEtcd(t)
	nodes := map[string]*clusterNode{}
	for i, name := range []string{"a", "b", "c"} {
		nodes[name] = startClusterNode(t, etcd.member(name, i+1))
	}
	agree := func() (host string) {
		for _, n := range nodes {
			n.gives(`unique = nil skynet.fork(function() unique = skynet.uniqueservice(true, "desk") end)`, "")
		}
		handles := map[string]bool{}
		for _, n := range nodes {
			n.comesToGive(`unique`, `\d+`)
			n.gives(`skynet.queryservice(true, "desk") == unique`, "true")
			handles[n.eval("unique")], host = true, n.eval(`skynet.call(unique, "lua", "who")`)
		}
		assert.Len(t, handles, 1)
		return host
	}
	nodes["b"].gives(`skynet.fork(function() queried = skynet.queryservice(true, "desk") end)`, "thread.*")
	host := agree()
	nodes["b"].comesToGive(`queried == unique`, "true")
	nodes["c"].gives(`skynet.uniqueservice(true, "missing")`, ".*service 'missing' not found.*")

	// A wait for a service that nobody starts does not hold up the stop.
	nodes[host].gives(`skynet.fork(pcall, skynet.queryservice, true, "never") skynet.fork(harbor.connect, 9)`, "")
	nodes[host].signal(syscall.SIGTERM)
	assert.Zero(t, nodes[host].wait().status)
	delete(nodes, host)
	for _, n := range nodes {
		n.comesToGive(nodeNames, ". .")
		n.comesToGive(`datacenter.get "k"`, "nil")
	}
	assert.Contains(t, nodes, agree())
}

func TestAHandleFromAFormerLifeReachesNoService(t *testing.T) {
	t.Parallel()
	etcd := startEtcd(t)
	// With the same port, a node that has crashed need not wait for its old lease.
	settings := etcd.member("b", 2) + fmt.Sprintf("listen = '127.0.0.1:%d'\nlease = 600", freePort(t))
	a, b := startClusterNode(t, etcd.member("a", 1)), startClusterNode(t, settings)
	for _, signal := range []syscall.Signal{syscall.SIGKILL, syscall.SIGTERM} {
		a.eval("old = %s", b.eval("desk"))
		a.gives(`down = false harbor.connect(2) skynet.fork(function() harbor.link(2) down = true end)`, "")
		a.gives(`skynet.call(old, "lua", "who"), down`, "b false")
		b.signal(signal)
		b.wait()
		a.comesToGive(`down`, "true")
		b = startClusterNode(t, settings)
		b.gives(`for _ = 1, 20 do skynet.newservice "desk" end`, "")
		a.comesToGive(fmt.Sprintf(`skynet.call(%s, "lua", "who")`, b.eval("desk")), "b")
		a.gives(`skynet.call(old, "lua", "who")`, "call failed: .*no such service")
	}
}
