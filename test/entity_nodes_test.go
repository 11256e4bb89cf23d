//go:build unix

package test

import (
	"flag"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

var (
	entityNodes = flag.Int("entity-nodes", 0, "measure a cluster of that many nodes that host entities")
	entityLease = flag.Int("entity-lease", 10, "the lease of those nodes, in seconds")
)

// TestMeasureEntityNodes gives the figures of docs/entities.md. A node that hosts nothing makes all calls.
func TestMeasureEntityNodes(t *testing.T) {
	if *entityNodes < 3 {
		t.Skip("a measurement: pass -entity-nodes, with 3 or more")
	}
	const entities = 4000
	c := newEntityCluster(t, *entityLease, 10)
	gate := c.join("gate", "kinds = []")
	gate.gives(fmt.Sprintf(`function sweep(code, each) local left = 200 for first = 1, left do skynet.fork(function() `+
		`for id = first, %d, 200 do local ok, result repeat ok, result = pcall(ask, id, code) failed = failed + (ok and 0 or 1) until ok each(result) end `+
		`left = left - 1 end) end while left > 0 do skynet.sleep(1) end end failed = 0`, entities), "")
	gate.gives(`function shares() local by, list = {}, {} sweep("luanet.node_name()", function(name) by[name] = (by[name] or 0) + 1 end) `+
		`for _, count in pairs(by) do table.insert(list, count) end table.sort(list) return #list, list[1], list[#list] end`, "")
	served := func(nodes int) { gate.comesToGive(`shares()`, fmt.Sprint(nodes, " .*")) }
	timed := func(what string, work func()) {
		began := time.Now()
		work()
		t.Logf("%s: %.2f s", what, time.Since(began).Seconds())
	}
	var nodes []*clusterNode
	for i := range *entityNodes - 1 {
		nodes = append(nodes, c.join(fmt.Sprint("n", i), ""))
	}
	timed("the first call of a kind", func() { gate.gives(`ask(1, "")`, "") })
	served(len(nodes))
	timed("a join, until the new node serves", func() {
		nodes = append(nodes, c.join("last", ""))
		served(len(nodes))
	})
	served(len(nodes))
	t.Logf("nodes, and the fewest and most of %d entities on one: %s", entities, gate.eval(`shares()`))
	rate := `local began = skynet.hpc() for _ = 1, 5 do sweep(%q, function() end) end return math.floor(5 * %d / (skynet.hpc() - began) * 1e9)`
	t.Logf("calls a second: %s", gate.eval(rate, "", entities))
	t.Logf("durable saves a second: %s", gate.eval(rate, "state.gold = state.gold + 1 entity.save()", entities))
	timed("a stop, until all entities answer", func() {
		stopInOrder(nodes[0])
		served(len(nodes) - 1)
	})
	require.Equal(t, "0", gate.eval("failed"))
	timed(fmt.Sprintf("a kill under a lease of %d s, until all entities answer", *entityLease), func() {
		nodes[1].killAndWait()
		served(len(nodes) - 2)
	})
	gate.gives(`sweep("state.gold", function(gold) if gold ~= 105 then wrong = gold end end) return wrong`, "nil")
}
