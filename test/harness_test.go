// Package test runs the built binary as its users do.
package test

import (
	"bytes"
	"flag"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// patience bounds every wait. It is never reached by a test that passes.
const patience = 90 * time.Second

// binary is the luanet under test, and projectRoot the folder of go.mod.
var binary, projectRoot string

func TestMain(m *testing.M) {
	status, err := buildAndRun(m)
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		status = 1
	}
	os.Exit(status)
}

func buildAndRun(m *testing.M) (int, error) {
	// Many tests mostly wait, for a lease or a server. The command line can still say otherwise.
	if err := flag.Set("test.parallel", strconv.Itoa(max(4, runtime.GOMAXPROCS(0)))); err != nil {
		return 0, err
	}
	folder, err := os.MkdirTemp("", "luanet-test")
	if err != nil {
		return 0, err
	}
	defer func() { _ = os.RemoveAll(folder) }()
	if projectRoot, err = filepath.Abs(".."); err != nil {
		return 0, err
	}
	binary = filepath.Join(folder, "luanet")
	// scripts/cover names the folder in which each run of the binary leaves its counters.
	counters := os.Getenv("LUANET_COVER")
	if err := os.Setenv("GOCOVERDIR", counters); err != nil {
		return 0, err
	}
	// No node under test may report to a systemd that runs the tests.
	if err := os.Unsetenv("NOTIFY_SOCKET"); err != nil {
		return 0, err
	}
	build := exec.Command("go", "build", fmt.Sprint("-race=", raceEnabled), fmt.Sprint("-cover=", counters != ""), "-o", binary, "../cmd/luanet")
	if output, err := build.CombinedOutput(); err != nil {
		return 0, fmt.Errorf("building luanet: %w\n%s", err, output)
	}
	return m.Run(), nil
}

// files maps a path to its content.
type files map[string]string

// project writes files into a new folder.
func project(t *testing.T, content files) string {
	t.Helper()
	folder := t.TempDir()
	content.writeTo(t, folder)
	return folder
}

func (content files) writeTo(t *testing.T, folder string) {
	t.Helper()
	for name, text := range content {
		path := filepath.Join(folder, name)
		require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o755))
		require.NoError(t, os.WriteFile(path, []byte(text), 0o644))
	}
}

// copyOf copies a folder to where a program may write.
func copyOf(t *testing.T, folder string) string {
	t.Helper()
	scratch := t.TempDir()
	require.NoError(t, os.CopyFS(scratch, os.DirFS(folder)))
	return scratch
}

// An output is a stream that a test reads while a process writes it.
type output struct {
	mu   sync.Mutex
	text bytes.Buffer
}

func (o *output) Write(data []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.text.Write(data)
}

func (o *output) String() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.text.String()
}

// A process is killed when its test ends.
type process struct {
	t              *testing.T
	cmd            *exec.Cmd
	stdout, stderr output
	done           chan struct{}
}

// start runs luanet in a folder.
func start(t *testing.T, folder string, args ...string) *process {
	t.Helper()
	cmd := exec.Command(binary, args...)
	cmd.Dir = folder
	return startCommand(t, cmd)
}

func startCommand(t *testing.T, cmd *exec.Cmd) *process {
	t.Helper()
	p := &process{t: t, cmd: cmd, done: make(chan struct{})}
	cmd.Stdout, cmd.Stderr, cmd.WaitDelay = &p.stdout, &p.stderr, time.Second
	cmd.Env = append(cmd.Environ(), "GORACE=halt_on_error=1 atexit_sleep_ms=0")
	require.NoError(t, cmd.Start())
	go func() {
		_ = cmd.Wait() // the status is in ProcessState
		close(p.done)
	}()
	t.Cleanup(func() {
		_ = cmd.Process.Kill() // it may have ended
		<-p.done
		require.NotContains(t, p.stderr.String(), "DATA RACE")
	})
	return p
}

func (p *process) transcript() string {
	return "stdout:\n" + p.stdout.String() + "\nstderr:\n" + p.stderr.String()
}

// await waits until either stream matches a pattern, and returns the match and its groups.
func (p *process) await(pattern string) []string {
	p.t.Helper()
	wanted := regexp.MustCompile(pattern)
	for deadline, ended := time.After(patience), false; ; {
		if match := wanted.FindStringSubmatch(p.stdout.String() + "\n" + p.stderr.String()); match != nil {
			return match
		}
		require.False(p.t, ended, "no output matches %q\n%s", pattern, p.transcript())
		select {
		case <-p.done:
			ended = true
		case <-deadline:
			ended = true
		case <-time.After(5 * time.Millisecond):
		}
	}
}

func (p *process) signal(signal os.Signal) {
	p.t.Helper()
	require.NoError(p.t, p.cmd.Process.Signal(signal))
}

type result struct {
	status         int
	stdout, stderr string
}

func (p *process) wait() result {
	p.t.Helper()
	select {
	case <-p.done:
	case <-time.After(patience):
		require.FailNow(p.t, "the process did not end", p.transcript())
	}
	return result{p.cmd.ProcessState.ExitCode(), p.stdout.String(), p.stderr.String()}
}

// run runs luanet to its end.
func run(t *testing.T, folder string, args ...string) result {
	t.Helper()
	return start(t, folder, args...).wait()
}

// succeed is run for a program that must end with status 0.
func succeed(t *testing.T, folder string, args ...string) result {
	t.Helper()
	got := run(t, folder, args...)
	require.Zero(t, got.status, "stdout:\n%s\nstderr:\n%s", got.stdout, got.stderr)
	return got
}

func lines(text string) []string { return strings.Split(strings.TrimSuffix(text, "\n"), "\n") }

// freePort returns a loopback port that nothing listens on.
func freePort(t *testing.T) int {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	defer func() { _ = listener.Close() }()
	return listener.Addr().(*net.TCPAddr).Port
}
