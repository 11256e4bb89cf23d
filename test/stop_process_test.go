//go:build unix

package test

import (
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func adminAddress(node *process) string {
	node.t.Helper()
	return node.await(`admin at http://(\S+)`)[1]
}

func TestTheLastLineCountsTheHooksThatFailed(t *testing.T) {
	t.Parallel()
	folder := faultProject(t, "admin = '127.0.0.1:0'", `skynet.start(function()
		local victim = skynet.newservice "runner"
		skynet.call(victim, "lua", "luanet.on_stop(print)")
		skynet.call(skynet.newservice "runner", "lua", ("luanet.on_stop(function() skynet.kill(%d) end)"):format(victim))
		luanet.on_drain(function() error "no goodbye" end)
		luanet.on_stop(function() error "no save" end)
		print "ready"
	end)`)
	const tally = "the node has stopped; hooks: 1 finished, 2 raised, 1 never ran or were cut short"
	node := start(t, folder, "main.lua")
	node.await("ready")
	assert.Equal(t, result{1, "", "luanet: " + tally + "\n"}, run(t, folder, "stop", "--admin", adminAddress(node)))
	assert.Regexp(t, tally+"\n$", node.wait().stderr)

	got := run(t, faultProject(t, "stop_timeout = '200ms'", `luanet.on_stop(skynet.wait) luanet.on_stop(print)`), "main.lua")
	assert.Regexp(t, `(?s)giving up the orderly stop: stop_timeout \(200ms\) has passed.*0 raised, 2 never ran or were cut short\n$`, got.stderr)
}

func TestOnlyALateSecondSignalGivesUp(t *testing.T) {
	t.Parallel()
	const script = `skynet.start(function()
		luanet.on_stop(function() print "saving" skynet.sleep(%d) print "saved" end) print "ready" end)`
	node := start(t, faultProject(t, "", fmt.Sprintf(script, 30)), "main.lua")
	node.await("ready")
	node.signal(syscall.SIGTERM)
	node.signal(syscall.SIGINT)
	assert.Equal(t, result{0, "ready\nsaving\nsaved\n", ""}, node.wait())

	node = start(t, faultProject(t, "", fmt.Sprintf(script, 100000)), "main.lua")
	node.await("ready")
	node.signal(syscall.SIGTERM)
	node.await("saving")
	time.Sleep(1100 * time.Millisecond)
	node.signal(syscall.SIGINT)
	assert.Contains(t, node.wait().stderr, "giving up the orderly stop: a second signal came (SIGINT)")
}

func TestABrokenLogDoesNotSpoilTheStop(t *testing.T) {
	t.Parallel()
	for _, reader := range []string{"closed", "stalled"} {
		t.Run(reader, func(t *testing.T) {
			t.Parallel()
			read, write, err := os.Pipe()
			require.NoError(t, err)
			t.Cleanup(func() { _, _ = read.Close(), write.Close() })
			cmd := exec.CommandContext(patientContext(t), binary, "main.lua")
			if cmd.Stderr = write; reader == "closed" {
				cmd.Stdout = write
				require.NoError(t, read.Close())
			}
			cmd.Dir = faultProject(t, "stop_timeout = 2", `
				luanet.on_stop(function() io.open("saved", "w"):close() end)
				for _ = 1, 2000 do skynet.error(("x"):rep(100)) end
				print "to nobody"
				skynet.sleep(5)`)
			require.NoError(t, cmd.Run())
			assert.FileExists(t, filepath.Join(cmd.Dir, "saved"))
		})
	}
}

func TestSystemdHearsOfReadinessAndOfTheStop(t *testing.T) {
	t.Parallel()
	folder := faultProject(t, "", `skynet.start(function() skynet.sleep(10) io.open("started", "w"):close() end)`)
	path := filepath.Join(folder, "notify")
	systemd, err := net.ListenPacket("unixgram", path)
	require.NoError(t, err)
	defer func() { _ = systemd.Close() }()
	require.NoError(t, systemd.SetDeadline(time.Now().Add(patience)))
	hear := func() string {
		space := make([]byte, 100)
		n, _, err := systemd.ReadFrom(space)
		require.NoError(t, err)
		return string(space[:n])
	}
	node := shell(t, folder, "luanet main.lua", "NOTIFY_SOCKET="+path)
	assert.Equal(t, "READY=1", hear())
	assert.FileExists(t, filepath.Join(folder, "started"))
	node.signal(syscall.SIGTERM)
	assert.Equal(t, "STOPPING=1", hear())
	assert.Zero(t, node.wait().status)
}

func TestTheTailReachesASlowClientThatKeepsTalking(t *testing.T) {
	t.Parallel()
	const size = 500000
	for _, ending := range []string{"socket.close(fd)", "luanet.stop()"} {
		t.Run(ending, func(t *testing.T) {
			t.Parallel()
			server := start(t, project(t, files{"main.lua": netScript(fmt.Sprintf(
				`listen(function(fd) socket.start(fd) socket.write(fd, ("x"):rep(%d)) %s end)`, size, ending))}), "main.lua")
			client, got := dialLines(t, announcedAddress(server, "")), int64(0)
			for err := error(nil); err != io.EOF; time.Sleep(50 * time.Millisecond) {
				client.say("heartbeat")
				var n int64
				n, err = io.CopyN(io.Discard, client.Conn, 16<<10)
				got += n
				require.True(t, err == nil || err == io.EOF, "after %d bytes: %v", got, err)
			}
			assert.EqualValues(t, size, got)
		})
	}
}

func TestATailThatIsDroppedIsLogged(t *testing.T) {
	t.Parallel()
	for _, size := range []int{1 << 20, 30 << 20} {
		server := start(t, project(t, files{"luanet.toml": "stop_timeout = '500ms'", "main.lua": netScript(fmt.Sprintf(
			`listen(function(fd) socket.start(fd) socket.write(fd, ("x"):rep(%d)) luanet.stop() end)`, size))}), "main.lua")
		dialLines(t, announcedAddress(server, ""))
		assert.Regexp(t, `closed with [1-9]\d+ bytes unsent: the node's time to stop is up`, server.wait().stderr)
	}
}

func TestAFaultThatRepeatsIsCounted(t *testing.T) {
	t.Parallel()
	got := succeed(t, faultProject(t, "", `local runner = skynet.newservice "runner"
		for _ = 1, 1000 do skynet.send(runner, "lua", "error('again', 0)") end
		skynet.send(runner, "lua", "error('once', 0)")`), "main.lua")
	assert.Equal(t, 11, strings.Count(got.stderr, "stack traceback"))
	assert.Contains(t, got.stderr, "repeated 990 more times in runner: again\n")
}
