//go:build unix

package test

import (
	"fmt"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// entitySettings give a node the kinds puppet and ledger. More keys of [entity] may follow them.
func entitySettings(store, cluster string) string {
	ours, puppets := filepath.Join(projectRoot, "test", "testdata", "entity", "?.lua"), filepath.Join(projectRoot, "test", "lua", "?.lua")
	return fmt.Sprintf("luaservice = %q\nlua_path = %q\n%s\n[entity]\nstore = %q\n", ours+";"+puppets, ours, cluster, store)
}

func startEntityNode(t *testing.T, settings string) *clusterNode {
	t.Helper()
	return readyEntityNode(launchClusterNode(t, settings))
}

func readyEntityNode(n *clusterNode) *clusterNode {
	n.t.Helper()
	n.await("(?m)^ready$")
	n.gives(`entity, clerks = require "luanet.entity", require "clerks" function ask(...) return entity.call("puppet", ...) end`, "")
	return n
}

func startDurableRedis(t *testing.T) (d *database, url string) {
	d = newRedis(t)
	d.command = append(d.command, "--appendonly", "yes", "--appendfsync", "always")
	d.start()
	return d, "redis://:secret@127.0.0.1:" + d.port
}

var receiptLine = regexp.MustCompile(`(?m)^(kept|sent)\t(\d+)\t(\S+)(?:\t(\d+))?\n`)

// checkLedgers compares what the clerks of the nodes were told with the ledgers as reader finds them. Each
// token that was kept must be in the very place that its answer gave, so no two owners have acknowledged one version.
func checkLedgers(t *testing.T, reader *clusterNode, count int, nodes []*clusterNode) (receipts int) {
	t.Helper()
	ledgers := strings.Split(reader.eval("clerks.read(%d)", count), "|")
	require.Len(t, ledgers, count, ledgers[0])
	// A call that failed may yet run late on a node that was frozen, so only the others have an order.
	places, acknowledged := map[string][2]int{}, map[string]bool{}
	for _, n := range nodes {
		for _, receipt := range receiptLine.FindAllStringSubmatch(n.stdout.String(), -1) {
			acknowledged[receipt[3]] = true
		}
	}
	for id, ledger := range ledgers {
		last := map[string]int{}
		for i, token := range strings.Fields(ledger) {
			require.Zero(t, places[token], "%s has run twice", token)
			places[token] = [2]int{id + 1, i + 1}
			if !acknowledged[token] {
				continue
			}
			clerk, text, _ := strings.Cut(token, ".")
			number, _ := strconv.Atoi(text)
			require.Greater(t, number, last[clerk], "%s is out of order in ledger %d", token, id+1)
			last[clerk] = number
		}
	}
	for _, n := range nodes {
		for _, receipt := range receiptLine.FindAllStringSubmatch(n.stdout.String(), -1) {
			receipts++
			found := places[receipt[3]]
			if receipt[2] != strconv.Itoa(found[0]) || receipt[1] == "kept" && receipt[4] != strconv.Itoa(found[1]) {
				require.Fail(t, "a token is lost", "%q is at %v\n%s", receipt[0], found, n.stderr.String())
			}
		}
	}
	return receipts
}
