//go:build unix

package test

import (
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const preamble = `local skynet, luanet = require "skynet.manager", require "luanet" `

// runnerService runs the source that it is sent.
const runnerService = preamble + `skynet.start(function()
	skynet.dispatch("lua", function(_, _, source) skynet.retpack(load("local skynet, luanet = ... " .. source)(skynet, luanet)) end)
end)`

func faultProject(t *testing.T, settings, script string) string {
	return project(t, files{"luanet.toml": settings, "runner.lua": runnerService, "worker.lua": commandService, "main.lua": preamble + script})
}

func TestSignalsStopServicesInOrder(t *testing.T) {
	t.Parallel()
	for _, signal := range []syscall.Signal{syscall.SIGTERM, syscall.SIGINT} {
		node := start(t, faultProject(t, "", `skynet.start(function()
			local socket = require "skynet.socket"
			local listener, _, port = socket.listen("127.0.0.1", 0)
			socket.start(listener, function(fd) socket.start(fd) socket.read(fd) end)
			socket.open("127.0.0.1", port)
			local older, newer = skynet.newservice "runner", skynet.newservice "runner"
			luanet.on_stop(function() print("main", (socket.open("127.0.0.1", port))) end)
			skynet.call(older, "lua", [[
				luanet.on_stop(function() error "a hook raises" end)
				luanet.on_stop(skynet.exit)
				luanet.on_stop(function() os.exit(9) end)
				luanet.on_stop(function() print "older" end)
				luanet.every(1, os.time) skynet.fork(skynet.wait)]])
			skynet.call(newer, "lua", ("luanet.on_stop(function() print('newer', skynet.call(%d, 'lua', 'return 1')) end)"):format(older))
			skynet.call(newer, "lua", ("skynet.fork(skynet.call, %d, 'lua', 'skynet.wait()')"):format(older))
			skynet.fork(skynet.call, newer, "lua", "print 'ready' skynet.sleep(50) print 'request'")
		end)`), "main.lua")
		node.await("ready")
		node.signal(signal)
		got := node.wait()
		assert.Equal(t, result{0, "ready\nrequest\nnewer\t1\nolder\nmain\tnil\n", got.stderr}, got)
		assert.Contains(t, got.stderr, "a hook raises")
	}
}

func TestAStopThatHangsNamesWhatIsBusy(t *testing.T) {
	t.Parallel()
	got := run(t, faultProject(t, "stop_timeout = '300ms'", `skynet.send(skynet.newservice "worker", "lua", "spin")`), "main.lua")
	assert.Equal(t, 1, got.status)
	assert.Regexp(t, `(?s)\(worker\) is still busy.*worker.lua:7`, got.stderr)

	node := start(t, faultProject(t, "stop_timeout = 1000", `skynet.start(function()
		luanet.on_stop(function() print "stopping" skynet.wait() end) print "ready" end)`), "main.lua")
	node.await("ready")
	node.signal(syscall.SIGTERM)
	node.await(`the stop is waiting for service :\w+ \(main\)`)
	node.signal(syscall.SIGTERM)
	got = node.wait()
	assert.Equal(t, 1, got.status)
	assert.Contains(t, got.stderr, "(main) is still busy\nan on_stop function waits")
}

func TestSIGHUPReopensTheLog(t *testing.T) {
	t.Parallel()
	folder := faultProject(t, "logger = 'node.log'", `skynet.start(function() luanet.every(1, function() skynet.error "beat" end) print "ready" end)`)
	node, path := start(t, folder, "main.lua"), filepath.Join(folder, "node.log")
	node.await("ready")
	require.NoError(t, os.Rename(path, path+".1"))
	node.signal(syscall.SIGHUP)
	require.Eventually(t, func() bool {
		text, _ := os.ReadFile(path)
		return strings.Contains(string(text), "beat")
	}, patience, 10*time.Millisecond)
}

const endlessHandlers = `local endless = {
	"while true do pcall(function() while true do end end) end",
	"skynet.response() local function f() return f() end f()",
	"while true do xpcall(error, function() while true do end end) end",
	"while true do coroutine.resume(coroutine.create(function() while true do end end)) end",
	"string.rep('a', 50):find(string.rep('a*', 50) .. 'b')",
	"table.sort({ 1, 2, 3 }, function() while true do end end)",
	"table.move({}, 1, 1 << 40, 2)",
	"os.execute 'sleep 100'",
	"io.popen('sleep 100'):read 'a'",
}
`

func TestEveryKindOfHandlerCanBeEnded(t *testing.T) {
	t.Parallel()
	got := succeed(t, faultProject(t, "thread = 1", endlessHandlers+`
		for _, finish in ipairs { luanet.interrupt, skynet.kill } do
			for _, source in ipairs(endless) do
				local runner, begun = skynet.newservice "runner", {}
				skynet.dispatch("lua", function() finish(runner) end)
				local ok, why = pcall(skynet.call, runner, "lua", ("skynet.send(%d, 'lua') %s"):format(skynet.self(), source))
				print(ok, why:match "interrupted" or why:match "killed", (pcall(skynet.call, runner, "lua", "")))
			end
		end`), "main.lua")
	assert.Equal(t, strings.Repeat("false\tinterrupted\ttrue\n", 9)+strings.Repeat("false\tkilled\tfalse\n", 9), got.stdout)

	got = succeed(t, faultProject(t, "handler_limit = '200ms'", endlessHandlers+`
		local request = skynet.request()
		for _, source in ipairs(endless) do request:add { skynet.newservice "runner", "lua", source } end
		for call, results in request:select() do print(results, skynet.call(call[1], "lua", "skynet.sleep(30) return 'lives'")) end`), "main.lua")
	assert.Equal(t, strings.Repeat("false\tlives\n", 9), got.stdout)
	assert.Equal(t, 9, strings.Count(got.stderr, "handler limit of 200ms"))
}

func TestAnEndlessLoopIsLoggedWithItsLine(t *testing.T) {
	t.Parallel()
	node := start(t, faultProject(t, "", `skynet.call(skynet.newservice "worker", "lua", "spin")`), "main.lua")
	node.await(`(?s)maybe in an endless loop: worker has been running for.*worker.lua:7`)
}

func TestLimitsFromSettings(t *testing.T) {
	t.Parallel()
	got := succeed(t, faultProject(t, "call_timeout = 2\nstop_timeout = 100", `
		local runner = skynet.newservice "runner"
		print(pcall(skynet.call, runner, "lua", "skynet.sleep(300)"))`), "main.lua")
	assert.Regexp(t, `^false\tcall timeout: service :\w+ \(runner\), asked for "skynet.sleep\(300\)", did not reply within 2s\n$`, got.stdout)
	assert.NotContains(t, got.stderr, "Unknown session")

	got = succeed(t, faultProject(t, "mailbox_limit = 10", `
		local sent, self = 0, skynet.self()
		skynet.dispatch("lua", function() end)
		while pcall(skynet.send, self, "lua") do sent = sent + 1 end
		print(sent, pcall(skynet.call, self, "lua"))
		skynet.yield()
		print(skynet.send(self, "lua"))`), "main.lua")
	assert.Regexp(t, `^10\tfalse\t.*cannot send to service :\w+ \(main\): mailbox is full\n0\n$`, got.stdout)

	got = succeed(t, faultProject(t, "memory_limit = '40MB'", `
		local grow = "hoard[#hoard + 1] = ('x'):rep(10000) .. #hoard"
		print(pcall(skynet.call, skynet.newservice "runner", "lua", "local hoard = {} while true do " .. grow .. " end"))
		print(pcall(skynet.call, skynet.newservice "runner", "lua", "local hoard = {} while true do pcall(function() " .. grow .. " end) end"))`), "main.lua")
	assert.Regexp(t, `^false\t.*not enough memory: runner holds .*\nfalse\t.*(not enough memory|was killed)`, got.stdout)
	assert.Contains(t, got.stderr, "Memory warning")
}

func TestAFloodedLogSaysWhatItDropped(t *testing.T) {
	t.Parallel()
	folder := faultProject(t, "logger = 'pipe'", `
		for _ = 1, 10000 do skynet.error(("x"):rep(10000)) end
		print "flooded"`)
	require.NoError(t, syscall.Mkfifo(filepath.Join(folder, "pipe"), 0o600))
	node := start(t, folder, "main.lua")
	pipe, err := os.Open(filepath.Join(folder, "pipe"))
	require.NoError(t, err)
	defer func() { _ = pipe.Close() }()
	node.await("flooded")
	var log output
	_, err = pipe.WriteTo(&log)
	require.NoError(t, err)
	assert.True(t, strings.Contains(log.String(), "the log dropped "))
}
