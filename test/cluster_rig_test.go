package test

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// A clusterNode runs testdata/cluster/main.lua, which evaluates the Lua that a test gives it.
type clusterNode struct {
	*process
	evaluated int
}

func launchClusterNode(t *testing.T, settings string) *clusterNode {
	t.Helper()
	script := filepath.Join(projectRoot, "test", "testdata", "cluster", "main.lua")
	return &clusterNode{process: start(t, project(t, files{"node.toml": settings}), "--config", "node.toml", script)}
}

func startClusterNode(t *testing.T, settings string) *clusterNode {
	t.Helper()
	n := launchClusterNode(t, settings)
	n.await("(?m)^ready$")
	return n
}

// eval returns the results of an expression or a block of one line, joined by spaces, or else its error.
func (n *clusterNode) eval(format string, args ...any) string {
	n.t.Helper()
	n.evaluated++
	files{"draft": fmt.Sprintf(format, args...)}.writeTo(n.t, n.cmd.Dir)
	require.NoError(n.t, os.Rename(filepath.Join(n.cmd.Dir, "draft"), filepath.Join(n.cmd.Dir, fmt.Sprint(n.evaluated, ".lua"))))
	return n.await(fmt.Sprintf(`(?s)<%d>(.*)</%[1]d>`, n.evaluated))[1]
}

// gives checks the results of code against a pattern.
func (n *clusterNode) gives(code, pattern string) {
	n.t.Helper()
	require.Regexp(n.t, "^(?s:"+pattern+")$", n.eval("%s", code), "%s\n%s", code, n.stderr.String())
}

// comesToGive repeats code until its results match.
func (n *clusterNode) comesToGive(code, pattern string) {
	n.t.Helper()
	for deadline := time.Now().Add(patience); time.Now().Before(deadline); time.Sleep(50 * time.Millisecond) {
		if assert.Regexp(new(assert.CollectT), "^(?s:"+pattern+")$", n.eval("%s", code)) {
			return
		}
	}
	n.gives(code, pattern)
}

// issueCertificate makes a new authority, and a certificate from it for 127.0.0.1 and "game.internal".
func issueCertificate(t *testing.T) (certFile, keyFile, caFile string) {
	t.Helper()
	content := files{}
	issue := func(name string, template, issuer *x509.Certificate, issuerKey *ecdsa.PrivateKey) *ecdsa.PrivateKey {
		key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
		require.NoError(t, err)
		if issuerKey == nil {
			issuerKey = key
		}
		template.Subject, template.NotAfter = pkix.Name{CommonName: name}, time.Now().Add(time.Hour)
		cert, err := x509.CreateCertificate(rand.Reader, template, issuer, &key.PublicKey, issuerKey)
		require.NoError(t, err)
		secret, err := x509.MarshalPKCS8PrivateKey(key)
		require.NoError(t, err)
		content[name+".pem"] = string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: cert}))
		content[name+".key"] = string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: secret}))
		return key
	}
	authority := &x509.Certificate{IsCA: true, BasicConstraintsValid: true, KeyUsage: x509.KeyUsageCertSign}
	leaf := &x509.Certificate{IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)}, DNSNames: []string{"game.internal"}}
	issue("node", leaf, authority, issue("ca", authority, authority, nil))
	folder := project(t, content)
	return filepath.Join(folder, "node.pem"), filepath.Join(folder, "node.key"), filepath.Join(folder, "ca.pem")
}
