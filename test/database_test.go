package test

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"luanet/test/installed"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// A database is a real server on loopback, with a folder that holds its data and its certificate.
type database struct {
	t             *testing.T
	folder        string
	port, tlsPort string
	// command starts the server, which then prints ready.
	command []string
	ready   string
	running *process
	log     string // of the last script
}

func newDatabase(t *testing.T) *database {
	d := &database{t: t, folder: t.TempDir(), port: strconv.Itoa(freePort(t))}
	d.tlsPort = d.port
	signer, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	require.NoError(t, err)
	own := &x509.Certificate{
		Subject: pkix.Name{CommonName: "database"}, IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)},
		NotBefore: time.Now().Add(-time.Hour), NotAfter: time.Now().Add(time.Hour), IsCA: true, BasicConstraintsValid: true,
	}
	signed, err := x509.CreateCertificate(rand.Reader, own, own, signer.Public(), signer)
	require.NoError(t, err)
	key, err := x509.MarshalPKCS8PrivateKey(signer)
	require.NoError(t, err)
	certificate := string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: signed}))
	files{
		"ca.pem": certificate, "server.pem": certificate + string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})),
	}.writeTo(t, d.folder)
	return d
}

func (d *database) path(name string) string { return filepath.Join(d.folder, name) }

func (d *database) start() {
	cmd := exec.Command(d.command[0], d.command[1:]...)
	cmd.Dir = d.folder
	d.running = startCommand(d.t, cmd)
	d.running.await(d.ready)
}

// run runs a script of the databases folder, and stops or starts the server when the script asks.
func (d *database) run(script string, env ...string) string {
	d.t.Helper()
	cmd := exec.Command(binary, script)
	cmd.Dir = "databases"
	cmd.Env = append(cmd.Environ(), append(env, "DB_PORT="+d.port, "DB_TLS_PORT="+d.tlsPort, "DB_CA="+d.path("ca.pem"))...)
	answers, err := cmd.StdinPipe()
	require.NoError(d.t, err)
	p := startCommand(d.t, cmd)
	for step := 1; ; step++ {
		switch p.await(fmt.Sprintf(`(?m)^(?:step %d: (\w+)|done)$`, step))[1] {
		case "stop":
			d.running.signal(syscall.SIGTERM)
			d.running.wait()
		case "start":
			d.start()
		default:
			got := p.wait()
			require.Zero(d.t, got.status, p.transcript())
			d.log = got.stderr
			return got.stdout
		}
		_, err = io.WriteString(answers, "\n")
		require.NoError(d.t, err)
	}
}

// matchesSkynet runs a script whose output on skynet is in the text file of the same name.
func (d *database) matchesSkynet(name string) {
	d.t.Helper()
	expected, err := os.ReadFile(filepath.Join("databases", name+".txt"))
	require.NoError(d.t, err)
	assert.Equal(d.t, string(expected), d.run(name+".lua"))
}

func newRedis(t *testing.T) *database {
	program, d := installed.Program(t, "redis-server"), newDatabase(t)
	d.ready = "Ready to accept connections"
	d.command = []string{program, "--bind", "127.0.0.1", "--port", d.port, "--save", "3600 1", "--requirepass", "secret"}
	return d
}

func TestRedis(t *testing.T) {
	t.Parallel()
	d := newRedis(t)
	d.tlsPort = strconv.Itoa(freePort(t))
	d.command = append(d.command,
		"--tls-port", d.tlsPort, "--tls-cert-file", "server.pem", "--tls-key-file", "server.pem", "--tls-auth-clients", "no")
	d.start()
	d.matchesSkynet("redis")
	d.run("redis_session.lua")
}

// runOnFourRedisNodes gives a script servers that it can make a cluster of.
func runOnFourRedisNodes(t *testing.T, script string) {
	var ports []string
	var d *database
	for range 4 {
		d = newRedis(t)
		busPort := strconv.Itoa(freePort(t))
		d.command = append(d.command, "--cluster-enabled", "yes", "--cluster-port", busPort,
			"--masterauth", "secret", "--repl-diskless-sync-delay", "0", "--enable-debug-command", "local")
		d.start()
		ports = append(ports, d.port, busPort)
	}
	d.run(script, "DB_NODES="+strings.Join(ports, " "))
}

func TestRedisCluster(t *testing.T) {
	t.Parallel()
	runOnFourRedisNodes(t, "redis_cluster.lua")
}

// newMySQL has the database game, and runs the statements of accounts at each start.
func newMySQL(t *testing.T, accounts string) *database {
	program, installer, d := installed.Program(t, "mariadbd", "/usr/sbin/mariadbd"), installed.Program(t, "mariadb-install-db"), newDatabase(t)
	account, err := user.Current()
	require.NoError(t, err)
	common := []string{"--no-defaults", "--user=" + account.Username, "--datadir=" + d.path("data"), "--innodb-log-file-size=32M"}
	installing := startCommand(t, exec.Command(installer, append(common, "--skip-test-db")...))
	require.Zero(t, installing.wait().status, installing.transcript())
	files{"accounts.sql": "CREATE DATABASE IF NOT EXISTS game;\n" + accounts}.writeTo(t, d.folder)
	d.ready = "ready for connections"
	d.command = append(append([]string{program}, common...), "--bind-address=127.0.0.1", "--port="+d.port, "--socket=socket",
		"--skip-name-resolve", "--init-file="+d.path("accounts.sql"))
	return d
}

func TestMySQL(t *testing.T) {
	t.Parallel()
	d := newMySQL(t, "CREATE USER IF NOT EXISTS player@'127.0.0.1' IDENTIFIED BY 'secret';\nGRANT ALL ON *.* TO player@'127.0.0.1' WITH GRANT OPTION;\n")
	d.command = append(d.command, "--max-allowed-packet=64M", "--ssl-cert="+d.path("server.pem"), "--ssl-key="+d.path("server.pem"))
	d.start()
	d.matchesSkynet("mysql")
	d.run("mysql_session.lua")
	d.run("mysql_settings.lua")
	assert.Equal(t, 4, strings.Count(d.log, "reconnected without the locks"))
}

func newMongo(t *testing.T, flags ...string) *database {
	program, d := installed.Program(t, "mongod"), newDatabase(t)
	d.ready = "Waiting for connections"
	d.command = []string{
		program, "--bind_ip", "127.0.0.1", "--port", d.port, "--dbpath", d.folder, "--nounixsocket", "--replSet", "games",
		"--setParameter", "enableTestCommands=1", "--setParameter", "shutdownTimeoutMillisForSignaledShutdown=0",
		"--tlsMode", "allowTLS", "--tlsCertificateKeyFile", "server.pem", "--tlsCAFile", "ca.pem", "--tlsAllowConnectionsWithoutCertificates",
	}
	d.command = append(d.command, flags...)
	d.start()
	return d
}

func TestMongo(t *testing.T) {
	t.Parallel()
	d := newMongo(t)
	d.run("mongo_setup.lua")
	d.matchesSkynet("mongo")
	d.run("mongo_transaction.lua")
	d.run("mongo_session.lua")
	d.run("mongo_options.lua") // last, since it leaves commands blocked
	assert.Contains(t, d.log, "these options have no effect: port, minpoolsize, retrywrites, w=0, wtimeoutmz\n")
}

func TestMongoMembers(t *testing.T) {
	t.Parallel()
	newMongo(t).run("mongo_members.lua", "DB_NODES="+newMongo(t).port+" "+newMongo(t).port)
}
