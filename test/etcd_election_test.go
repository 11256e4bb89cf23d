//go:build unix

package test

import (
	"context"
	"fmt"
	"os/exec"
	"strings"
	"syscall"
	"testing"
	"time"

	"luanet/test/installed"

	"github.com/stretchr/testify/require"
	clientv3 "go.etcd.io/etcd/client/v3"
)

// startEtcdPair starts a cluster that has no leader without both members.
func startEtcdPair(t *testing.T, flags ...string) (pair [2]*etcdServer) {
	t.Helper()
	peerURLs := [2]string{fmt.Sprint("http://127.0.0.1:", freePort(t)), fmt.Sprint("http://127.0.0.1:", freePort(t))}
	for i, peerURL := range peerURLs {
		e := &etcdServer{program: installed.Program(t, "etcd"), url: fmt.Sprint("http://127.0.0.1:", freePort(t))}
		e.args = []string{
			"--name", fmt.Sprint("e", i), "--data-dir", t.TempDir(), "--listen-client-urls", e.url, "--advertise-client-urls", e.url,
			"--listen-peer-urls", peerURL, "--initial-advertise-peer-urls", peerURL,
			"--initial-cluster", "e0=" + peerURLs[0] + ",e1=" + peerURLs[1], "--heartbeat-interval", "20", "--election-timeout", "200",
		}
		e.args = append(e.args, flags...)
		e.process, pair[i] = startCommand(t, exec.Command(e.program, e.args...)), e
	}
	for _, e := range pair {
		e.await("ready to serve client requests")
	}
	return pair
}

func etcdRoles(t *testing.T, pair [2]*etcdServer) (leader, follower *etcdServer, followerID uint64) {
	t.Helper()
	leader, follower = pair[0], pair[1]
	status, err := leader.client(clientv3.Config{}).Status(t.Context(), leader.url)
	require.NoError(t, err)
	if status.Leader != status.Header.MemberId {
		leader, follower = follower, leader
	}
	status, err = follower.client(clientv3.Config{}).Status(t.Context(), follower.url)
	require.NoError(t, err)
	return leader, follower, status.Header.MemberId
}

func moveEtcdLeader(t *testing.T, pair [2]*etcdServer) {
	t.Helper()
	leader, _, heir := etcdRoles(t, pair)
	_, err := leader.client(clientv3.Config{}).MoveLeader(t.Context(), heir)
	require.NoError(t, err)
}

func TestEtcdElectionDoesNotReviveADeadNode(t *testing.T) {
	t.Parallel()
	pair := startEtcdPair(t)
	settings := pair[0].member("game", 1) + "lease = 4\n"
	startClusterNode(t, settings).killAndWait()
	replacement := launchClusterNode(t, settings)
	replacement.await("waiting to see whether that node is alive")
	time.Sleep(time.Second) // it sees the lease run down
	moveEtcdLeader(t, pair)
	time.Sleep(time.Second) // and begin anew

	pair[1].killAndWait()
	time.Sleep(time.Second) // and is refused for want of a leader
	pair[1].start(t)
	replacement.await("(?m)^ready$")
	replacement.gives(nodeNames, "game")
}

func TestANodeJoinsWhileEtcdDropsWrites(t *testing.T) {
	t.Parallel()
	pair := startEtcdPair(t, "--election-timeout", "2000")
	leader, follower, heir := etcdRoles(t, pair)
	// A leader drops writes while it hands over, and tries that for one election timeout.
	follower.signal(syscall.SIGSTOP)
	client := leader.client(clientv3.Config{})
	go func() { _, _ = client.MoveLeader(t.Context(), heir) }()
	probe := func() bool {
		ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
		defer cancel()
		_, err := client.Put(ctx, "probe", "")
		return err != nil && strings.Contains(err.Error(), "proposal dropped")
	}
	require.Eventually(t, probe, patience, 10*time.Millisecond)
	node := launchClusterNode(t, leader.member("game", 1))
	time.Sleep(time.Second) // it meets the refusal
	follower.signal(syscall.SIGCONT)
	node.await("(?m)^ready$")
}
