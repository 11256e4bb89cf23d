package test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// startFarNode returns a node that listens, and the settings by which another knows it as "far".
func startFarNode(t *testing.T, more string) (far *clusterNode, listing string) {
	address := fmt.Sprint("127.0.0.1:", freePort(t))
	far = startClusterNode(t, fmt.Sprintf("[cluster]\nname = 'far'\nlisten = %q\n%s", address, more))
	return far, fmt.Sprintf("[cluster.nodes]\nfar = %q\n", address)
}

func TestClusterWithAStaticList(t *testing.T) {
	t.Parallel()
	far, listing := startFarNode(t, "")
	near := startClusterNode(t, listing)
	near.gives(`cluster.call("far", "@desk", "echo", 1 << 62 | 1, nil, 0.5)`, "4611686018427387905 nil 0.5")
	near.gives(`cluster.call("far", tostring(cluster.query("far", "desk")), "who")`, "far")
	near.gives(`cluster.call("far", "@desk", "raise")`, `call failed: service @desk on node "far" \(.*\), asked for "raise", failed: .*desk.lua:\d+: on purpose`)
	near.gives(`skynet.call(cluster.get_sender "far", "lua", "req", "@desk", skynet.pack "who")`, "far")
	near.gives(`skynet.call(skynet.uniqueservice "clusterd", "lua", "proxy", "far@desk") == cluster.proxy("far", "@desk")`, "true")

	far.gives(`require("skynet.snax").uniqueservice("greeter") ~= nil`, "true")
	near.gives(`cluster.snax("far", "greeter").req.greet "near"`, "hello near")

	near.gives(`cluster.send("far", "@desk", "note", (skynet.pack()))`, ".*holds a pointer.*")
	near.gives(`cluster.call("far", nil)`, ".*bad argument #2 to 'call' .address or name expected, got nil.")
	near.gives(`cluster.call("far", 0)`, ".*0 is not the address of a service.")
	near.gives(`cluster.open "nowhere"`, ".*nowhere is down.*")
	near.gives(`cluster.open "far"`, ".*Listen error: .*address already in use")
	near.gives(`cluster.reload { good = "127.0.0.1:1", bad = "no port" }`, `.*node "bad": "no port" is not an address.*`)
	near.gives(`cluster.reload { other = "127.0.0.1:1" } cluster.reload { other = false }`, "")
	near.comesToGive(`table.concat(events, ","), luanet.nodes().good`, "join far,join other,leave other nil")

	near.gives(`#cluster.call("far", "@desk", "stop_then_reply", 5000000)`, "5000000")
	assert.Zero(t, far.wait().status)
	near.comesToGive(`cluster.call("far", "@desk", "who")`, `call failed: service @desk on node "far" .* cannot be reached: .*refused`)
}

func TestClusterExample(t *testing.T) {
	t.Parallel()
	folder, port := copyOf(t, filepath.Join(projectRoot, "examples", "cluster")), fmt.Sprint(freePort(t))
	for _, name := range []string{"scores.toml", "game.toml"} {
		settings, err := os.ReadFile(filepath.Join(folder, name))
		require.NoError(t, err)
		files{name: strings.ReplaceAll(string(settings), "2528", port)}.writeTo(t, folder)
	}
	assert.Contains(t, run(t, folder, "--config", "game.toml", "game.lua").stdout, "is the scores node running?")
	start(t, folder, "--config", "scores.toml", "scores.lua").await("the leaderboard is open")
	assert.Equal(t, "bo has 45\nbo leads with 45\n", succeed(t, folder, "--config", "game.toml", "game.lua").stdout)
}

func TestClusterCallsObeyCallTimeout(t *testing.T) {
	t.Parallel()
	_, listing := startFarNode(t, "")
	near := startClusterNode(t, "call_timeout = 2\n"+listing)
	near.gives(`cluster.call("far", "@desk", "hang")`, `call timeout: service @desk on node "far", asked for "hang", did not reply within 2s`)
	near.gives(`cluster.call("far", "@desk", "who")`, "far")
}

func TestClusterFile(t *testing.T) {
	t.Parallel()
	folder := project(t, files{
		"nodes.lua":  "\ufeff-- as saved on Windows\r\ndb = '127.0.0.1:' .. 2528\r\n__nowaiting = true\r\n",
		"key.toml":   "cluster = 'nodes.lua'",
		"table.toml": "[cluster]\nfile = 'nodes.lua'",
		"config":     `harbor = 0 cluster = "nodes.lua" luaservice = "./?.lua" logger = "log"`,
		"main.lua": `
			local skynet, luanet, cluster = require "skynet", require "luanet", require "skynet.cluster"
			skynet.start(function()
				print(luanet.nodes().db, select(2, pcall(cluster.call, "other", 1)):match "absent")
				cluster.reload { db = false }
				print(luanet.nodes().db)
				cluster.reload()
				print(luanet.nodes().db)
				luanet.stop()
			end)`,
	})
	for _, args := range [][]string{{"--config", "key.toml", "main.lua"}, {"--config", "table.toml", "main.lua"}, {"config"}} {
		assert.Equal(t, "127.0.0.1:2528\tabsent\nnil\n127.0.0.1:2528\n", succeed(t, folder, args...).stdout)
	}
}

func TestClusterTLSIsMutual(t *testing.T) {
	t.Parallel()
	cert, key, ca := issueCertificate(t)
	otherCert, otherKey, otherCA := issueCertificate(t)
	settings := func(cert, key, ca string) string {
		return fmt.Sprintf("tls_cert = %q\ntls_key = %q\ntls_ca = %q\n", cert, key, ca)
	}
	far, listing := startFarNode(t, settings(cert, key, ca))
	for _, attempt := range []struct{ settings, outcome, farLog string }{
		{settings(cert, key, ca), "far", ""},
		{settings(cert, key, ca) + "tls_name = 'game.internal'\n", "far", ""},
		{settings(cert, key, ca) + "tls_name = 'other'\n", "call failed: .*not other", ""},
		{settings(cert, key, otherCA), "call failed: .*unknown authority.*", ""},
		{settings(otherCert, otherKey, ca), `call failed: .*node "far".*`, "TLS handshake: .*unknown authority"},
		{"", `call failed: .*node "far".*`, "does not look like a TLS handshake"},
	} {
		startClusterNode(t, "[cluster]\n"+attempt.settings+listing).gives(`cluster.call("far", "@desk", "who")`, attempt.outcome)
		far.await(attempt.farLog)
	}
}

func TestBadClusterSettingsAreNamed(t *testing.T) {
	t.Parallel()
	const member = "name = 'a'\netcd = ['http://127.0.0.1:1']\n"
	for settings, cause := range map[string]string{
		"etcd = '127.0.0.1:1'":          "cluster.etcd needs cluster.name",
		"ectd = []":                     `node.toml:2: unknown key "ectd"; did you mean "etcd"?`,
		"lease = 5":                     "need cluster.etcd",
		"listen = '2528'":               `cluster.listen: "2528" is not an address`,
		"nodes = { db = 2528 }":         `cluster.nodes: node "db": "2528" is not an address`,
		"tls_cert = 'a'\ntls_key = 'b'": "needs cluster.tls_cert, cluster.tls_key and cluster.tls_ca",
		member + "lease = 2.5":          "must be whole seconds",
		member + "etcd_ca = 'ca.pem'":   "write https://",
		fmt.Sprintf("name = 'a'\netcd = '127.0.0.1:%d'\npeer_timeout = 0.3", freePort(t)): "connection refused",
	} {
		got := launchClusterNode(t, "[cluster]\n"+settings).wait()
		assert.Equal(t, 1, got.status)
		assert.Contains(t, got.stderr, cause)
	}
}

func TestAMasterOnAnotherNodeIsExplained(t *testing.T) {
	t.Parallel()
	const common = `harbor = 2 luaservice = "./?.lua" address = "127.0.0.1:2527" master = "127.0.0.1:2013" `
	folder := project(t, files{"slave": common, "master": common + `standalone = "0.0.0.0:2013"`, "main.lua": `print "alone"`})
	got := run(t, folder, "slave")
	assert.Equal(t, 1, got.status)
	assert.Contains(t, got.stderr, `master = "127.0.0.1:2013" points at another node`)
	assert.Contains(t, got.stderr, "[cluster]\nname = \"harbor2\"\netcd = [")
	assert.Contains(t, succeed(t, folder, "master").stdout, "alone")
}
