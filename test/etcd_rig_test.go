//go:build unix

package test

import (
	"fmt"
	"os/exec"
	"syscall"
	"testing"

	"luanet/test/installed"

	"github.com/stretchr/testify/require"
	clientv3 "go.etcd.io/etcd/client/v3"
	"go.uber.org/zap"
)

// An etcdServer keeps its ports and its data across a restart.
type etcdServer struct {
	*process
	url, program string
	args         []string
}

// startEtcd serves TLS if it is given any flags.
func startEtcd(t *testing.T, tlsFlags ...string) *etcdServer {
	t.Helper()
	scheme := "http"
	if len(tlsFlags) > 0 {
		scheme = "https"
	}
	e := &etcdServer{program: installed.Program(t, "etcd"), url: fmt.Sprintf("%s://127.0.0.1:%d", scheme, freePort(t))}
	peerURL := fmt.Sprint("http://127.0.0.1:", freePort(t))
	e.args = append([]string{
		"--data-dir", t.TempDir(), "--listen-client-urls", e.url, "--advertise-client-urls", e.url,
		"--listen-peer-urls", peerURL, "--initial-advertise-peer-urls", peerURL, "--initial-cluster", "default=" + peerURL,
		"--heartbeat-interval", "20", "--election-timeout", "200", "--bcrypt-cost", "4",
	}, tlsFlags...)
	e.start(t)
	return e
}

func (e *etcdServer) start(t *testing.T) {
	t.Helper()
	e.process = startCommand(t, exec.Command(e.program, e.args...))
	e.await("ready to serve client requests")
}

func (p *process) killAndWait() {
	p.signal(syscall.SIGKILL)
	p.wait()
}

func (e *etcdServer) client(config clientv3.Config) *clientv3.Client {
	config.Endpoints, config.Logger = []string{e.url}, zap.NewNop()
	client, err := clientv3.New(config)
	require.NoError(e.t, err)
	e.t.Cleanup(func() { _ = client.Close() })
	return client
}

// member returns the settings of a node that joins. More keys of [cluster] may follow them.
func (e *etcdServer) member(name string, harbor int) string {
	return fmt.Sprintf("harbor = %d\n[cluster]\nname = %q\netcd = [%q]\n", harbor, name, e.url)
}

const nodeNames = `local names = {} for name in pairs(luanet.nodes()) do table.insert(names, name) end table.sort(names) return table.unpack(names)`
