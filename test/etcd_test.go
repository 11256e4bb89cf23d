//go:build unix

package test

import (
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"os"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	clientv3 "go.etcd.io/etcd/client/v3"
)

func TestEtcdDiscovery(t *testing.T) {
	t.Parallel()
	etcd := startEtcd(t)
	a := startClusterNode(t, etcd.member("a", 0))
	a.gives(`skynet.fork(function() early = cluster.call("b", "@desk", "who") end)`, "thread.*")
	b := startClusterNode(t, etcd.member("b", 0))
	a.comesToGive(`early`, "b")
	b.gives(`cluster.call("a", "@desk", "who"), cluster.open "b"`, "a b nil")
	startClusterNode(t, etcd.member("b", 0)+"prefix = '/other'").gives(nodeNames, "b")

	twin := launchClusterNode(t, etcd.member("b", 0)).wait()
	assert.Equal(t, 1, twin.status)
	assert.Contains(t, twin.stderr, `the node name "b" is in use by the node at `+a.eval("luanet.nodes().b"))

	b.signal(syscall.SIGTERM)
	assert.Zero(t, b.wait().status)
	a.comesToGive(`table.concat(events, ",")`, "join a,join b,leave b")
	a.gives(`cluster.call("b", "@desk", "who")`, `call failed: .*node "b".*it has left the cluster`)
	startClusterNode(t, etcd.member("b", 0))
	a.comesToGive(`cluster.call("b", "@desk", "who")`, "b")
}

func TestEtcdWatchRecoversAfterACompaction(t *testing.T) {
	t.Parallel()
	etcd := startEtcd(t)
	a, b := startClusterNode(t, etcd.member("a", 0)), startClusterNode(t, etcd.member("b", 0))
	a.comesToGive(nodeNames, "a b")
	a.signal(syscall.SIGSTOP)
	etcd.killAndWait()
	etcd.start(t)
	startClusterNode(t, etcd.member("c", 0))
	b.signal(syscall.SIGTERM)
	b.wait()
	client := etcd.client(clientv3.Config{})
	latest, err := client.Put(t.Context(), "unrelated", "")
	require.NoError(t, err)
	_, err = client.Compact(t.Context(), latest.Header.Revision, clientv3.WithCompactPhysical())
	require.NoError(t, err)
	a.signal(syscall.SIGCONT)
	a.comesToGive(nodeNames, "a c")
	startClusterNode(t, etcd.member("d", 0))
	a.comesToGive(`cluster.call("d", "@desk", "who")`, "d")
}

func TestEtcdEvictsANodeWhosePlaceWasTaken(t *testing.T) {
	t.Parallel()
	etcd := startEtcd(t)
	old := startClusterNode(t, etcd.member("a", 1)+"lease = 2")
	old.signal(syscall.SIGSTOP)
	successor := startClusterNode(t, etcd.member("a", 1))
	old.signal(syscall.SIGCONT)
	got := old.wait()
	assert.Equal(t, 1, got.status)
	assert.Contains(t, got.stderr, "another took its place")
	successor.gives(`cluster.call("a", "@desk", "who")`, "a")
}

func TestEtcdTLSAndLogin(t *testing.T) {
	t.Parallel()
	cert, key, ca := issueCertificate(t)
	etcd := startEtcd(t, "--cert-file", cert, "--key-file", key, "--trusted-ca-file", ca)
	pair, err := tls.LoadX509KeyPair(cert, key)
	require.NoError(t, err)
	authority, err := os.ReadFile(ca)
	require.NoError(t, err)
	secure := &tls.Config{Certificates: []tls.Certificate{pair}, RootCAs: x509.NewCertPool()}
	secure.RootCAs.AppendCertsFromPEM(authority)
	client, ctx := etcd.client(clientv3.Config{TLS: secure}), t.Context()
	must := func(_ any, err error) { require.NoError(t, err) }
	for _, user := range []string{"root", "game"} {
		must(client.UserAdd(ctx, user, "secret"))
		must(client.RoleAdd(ctx, user))
		must(client.UserGrantRole(ctx, user, user))
	}
	must(client.RoleGrantPermission(ctx, "game", "/luanet/", "/luanet0", clientv3.PermissionType(clientv3.PermReadWrite)))
	must(client.AuthEnable(ctx))

	login := fmt.Sprintf("tls_cert = %q\ntls_key = %q\ntls_ca = %q\netcd_cert = %[1]q\netcd_key = %[2]q\netcd_ca = %[3]q\n", cert, key, ca) +
		"etcd_user = 'game'\netcd_password = "
	assert.Contains(t, launchClusterNode(t, etcd.member("a", 1)+login+"'wrong'").wait().stderr, "authentication failed")
	a := startClusterNode(t, etcd.member("a", 1)+login+"'secret'")
	// An orderly restart makes etcd forget the tokens that it has given out.
	etcd.signal(syscall.SIGTERM)
	etcd.wait()
	etcd.start(t)
	startClusterNode(t, etcd.member("b", 2)+login+"'secret'").gives(`skynet.name("desk_b", desk)`, "")
	a.gives(`skynet.call("desk_b", "lua", "who"), cluster.call("b", "@desk", "who")`, "b b")
}

// Three nodes call each other all the time, while one is killed, one is frozen, and etcd restarts.
func TestEtcdClusterEndsEveryCallOnce(t *testing.T) {
	t.Parallel()
	etcd := startEtcd(t)
	join := func(name string, harbor int) *clusterNode {
		n := startClusterNode(t, etcd.member(name, harbor)+"lease = 3\npeer_timeout = 2")
		n.gives(`skynet.name("desk_" .. luanet.node_name(), desk) traffic.start { "a", "b", "c" }`, "")
		return n
	}
	a, b, c := join("a", 1), join("b", 2), join("c", 3)
	allTalk := func() {
		t.Helper()
		for _, n := range []*clusterNode{a, b, c} {
			n.gives(`traffic.forget()`, "")
			n.comesToGive(`traffic.reaches "a", traffic.reaches "b", traffic.reaches "c"`, "true true true")
		}
	}
	allTalk()

	c.killAndWait()
	a.comesToGive(`traffic.failed["cluster c"], traffic.failed["harbor c"]`, `call failed: .*node "c".* call failed: .*harbor 3.*`)
	a.comesToGive(nodeNames, "a b")
	c = join("c", 3)
	allTalk()

	b.signal(syscall.SIGSTOP)
	for _, n := range []*clusterNode{a, c} {
		n.comesToGive(`traffic.failed["cluster b"], traffic.failed["harbor b"]`, `call failed: .*node "b".* call failed: .*harbor 2.*`)
		n.comesToGive(nodeNames, "a c")
	}
	b.signal(syscall.SIGCONT)
	allTalk()

	etcd.killAndWait()
	a.gives(`harbor.linkmaster()`, "")
	allTalk()
	etcd.start(t)
	join("d", 4).comesToGive(`traffic.reaches "a", traffic.reaches "b", traffic.reaches "c"`, "true true true")
	allTalk()

	for _, n := range []*clusterNode{a, b, c} {
		n.comesToGive(nodeNames, "a b c d")
		n.gives(`traffic.stop()`, "")
		n.comesToGive(`traffic.begun - traffic.ended`, "0")
		n.gives(`traffic.wrong, skynet.call(desk, "lua", "repeats")`, "0 0")
		assert.NotRegexp(t, "(?i)unknown session", n.stderr.String())
	}
}
