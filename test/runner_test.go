package test

import (
	"encoding/xml"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const commandService = `local skynet = require "skynet"
local CMD = {}
function CMD.echo(...) return ... end
function CMD.raise() error("boom") end
function CMD.hang() skynet.wait() end
function CMD.spin()
	while true do pcall(function() while true do end end) end
end
function CMD.ask(name, ...) return skynet.call(skynet.uniqueservice(name), "lua", ...) end
skynet.start(function()
	skynet.dispatch("lua", function(_, _, command, ...) skynet.retpack(CMD[command](...)) end)
end)
`

func runTests(t *testing.T, source string, flags ...string) result {
	t.Helper()
	source = `local skynet, luanet = require "skynet.manager", require "luanet" ` + source
	return run(t, project(t, files{"a_test.lua": source, "worker.lua": commandService}), append([]string{"test"}, flags...)...)
}

func requireTotals(t *testing.T, got result, status int, totals string) {
	t.Helper()
	all := lines(got.stdout)
	require.Equal(t, totals, all[len(all)-1], got.stdout+got.stderr)
	require.Equal(t, status, got.status)
}

func TestRunnerFindsFilesServicesAndSettings(t *testing.T) {
	t.Parallel()
	folder := project(t, files{
		"luanet.toml": "[env]\nmode = 'fast'", "service/worker.lua": commandService, "deep/helper.lua": "return 1", ".hidden/x_test.lua": "error()",
		"deep/one_test.lua": `local skynet = require "skynet"
			assert(require "helper" == 1 and skynet.getenv "mode" == "fast" and skynet.newservice "worker")
			skynet.setenv("once", "a") io.write "no newline"`,
		"two_test.lua": `local skynet = require "skynet.manager"
			skynet.start(function() skynet.setenv("once", "b") skynet.abort() end)`,
	})
	requireTotals(t, run(t, folder, "test"), 0, "2 passed, 0 failed")
	requireTotals(t, run(t, folder, "test", "deep"), 0, "1 passed, 0 failed")
	requireTotals(t, run(t, folder, "test", "--run", "two"), 0, "1 passed, 0 failed")
	for _, args := range [][]string{{"service"}, {"missing"}, {"--nonsense"}, {"--shuffle", "x"}, {"--timeout", "0"}, {"--run", "nothing"}} {
		assert.Equal(t, 2, run(t, folder, append([]string{"test"}, args...)...).status, args)
	}
}

func TestRunnerOrdersHooksAndStopsServices(t *testing.T) {
	t.Parallel()
	got := runTests(t, `local lasting, passing
		before_each(function() print "outer before" end)
		after_each(function() print "outer after" end)
		describe("block", function()
			setup(function() lasting = skynet.newservice "worker" end)
			teardown(function() print "teardown" end)
			after_each(function() print "inner after" end)
			it("launches", function() passing = skynet.uniqueservice "worker" luanet.every(1, error) error "stop" end)
			pending("later")
			it("finds them gone", function()
				assert.is_nil((skynet.send(passing, "lua")))
				assert.are_not.equal(passing, skynet.uniqueservice "worker")
				skynet.sleep(5)
				skynet.call(lasting, "lua", "echo")
			end)
		end)`)
	requireTotals(t, got, 1, "1 passed, 1 failed")
	assert.True(t, strings.HasPrefix(got.stdout, strings.Repeat("outer before\ninner after\nouter after\n", 2)+"teardown\n"), got.stdout)
	assert.Contains(t, got.stdout, "pending  a_test.lua:9: block later")
}

func TestRunnerExplainsFailures(t *testing.T) {
	t.Parallel()
	got := runTests(t, `
		it("equal", function() skynet.error "own log" assert.are.equal(1, "2") end)
		it("same", function() assert.are.same({ a = { 1, { b = 2 } } }, { a = { 1, { b = 3 } } }) end)
		it("plain", function() assert(false) end)
		it("negated", function() assert.is_not_nil(nil) end)
		it("no error", function() assert.has_error(function() end) end)
		it("other error", function() assert.has_error(function() error "a" end, "zzz") end)
		it("truth", function() assert.is_true(1) end)
		it("pattern", function() assert.matches("^b", "abc") end)
		it("a send that raises", function() skynet.send(skynet.newservice "worker", "lua", "raise") end)
		it("a fork that raises", function() skynet.fork(error, "in a fork") end)
		it("a typo", function() assert.are.eqaul(1, 1) end)
		it("an exit", function() skynet.exit() end)
		it("passes", function()
			assert.has_error(function() skynet.call(skynet.newservice "worker", "lua", "raise") end, "boom")
			assert.is_not.same({ 1 }, { 1, 2 }) assert.is_false(false) assert.is_not_true(1) assert.has_no.errors(os.time)
		end)`)
	requireTotals(t, got, 1, "1 passed, 12 failed")
	for _, text := range []string{
		`a_test.lua:2: expected 1, got "2"`, "own log", "first difference at a[2].b: expected 2, got 3", "a_test.lua:4: assertion failed!",
		"a_test.lua:5: expected anything but nil", "a_test.lua:6: expected an error, got no error", `expected the error "zzz"`,
		"expected true, got 1", `matches "^b", got "abc"`, "(worker): worker.lua:4: boom", "in a fork", "no check named 'eqaul'", "ended its own service",
	} {
		assert.Contains(t, got.stdout, text)
	}
	assert.Equal(t, 1, strings.Count(got.stdout, "own log"))

	got = runTests(t, "\nit('x', function( end)")
	requireTotals(t, got, 1, "0 passed, 1 failed")
	assert.Contains(t, got.stdout, "a_test.lua:2:")
}

func TestRunnerHasAVirtualClock(t *testing.T) {
	t.Parallel()
	requireTotals(t, runTests(t, `it("sleeps for a week", function()
		local now, time, clock = skynet.now(), skynet.time(), os.time()
		skynet.sleep(7 * 8640000)
		assert.are.same({ 7 * 8640000, 7 * 86400, 7 * 86400 }, { skynet.now() - now, skynet.time() - time, os.time() - clock })
	end)`), 0, "1 passed, 0 failed")
}

func TestTheClockDoesNotJumpWhileASocketIsOpen(t *testing.T) {
	t.Parallel()
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { time.Sleep(100 * time.Millisecond) }))
	defer server.Close()
	requireTotals(t, runTests(t, `it("waits for a real server", function()
		local hour = luanet.after(360000, function() error "the clock jumped" end)
		assert.are.equal(200, (require("http.httpc").get("`+server.URL+`", "/")))
		assert.is_true(hour:cancel())
		skynet.sleep(360000)
	end)`), 0, "1 passed, 0 failed")
}

func TestRunnerEndsStuckAndEndlessTests(t *testing.T) {
	t.Parallel()
	got := runTests(t, `it("hangs", function() skynet.call(skynet.newservice "worker", "lua", "hang") end)
		it("goes on", function() end)`, "--timeout", "1000")
	requireTotals(t, got, 1, "1 passed, 1 failed")
	assert.Regexp(t, `the test waits for a reply from :\w+ \(worker\) at a_test.lua:1`, got.stdout)
	assert.Regexp(t, `\(worker\) waits for a wakeup at worker.lua:5`, got.stdout)

	got = runTests(t, `after_each(function() print "cleaned" end)
		it("spins", function() while true do end end)
		it("calls a loop", function() skynet.call(skynet.newservice "worker", "lua", "spin") end)
		it("polls", function() while true do skynet.sleep(1) end end)
		it("goes on", function() end)`, "--timeout", "1")
	requireTotals(t, got, 1, "1 passed, 3 failed")
	assert.Equal(t, 3, strings.Count(got.stdout, "timeout: still running"))
	assert.Equal(t, 4, strings.Count(got.stdout, "cleaned"))
	assert.Contains(t, got.stdout, "(worker) is running at worker.lua:7")
}

func TestShuffleFindsALostUpdate(t *testing.T) {
	t.Parallel()
	folder := copyOf(t, filepath.Join(projectRoot, "examples", "bank"))
	requireTotals(t, run(t, folder, "test", "--shuffle", "50"), 0, "1 passed, 0 failed")

	guarded, err := os.ReadFile(filepath.Join(folder, "bank.lua"))
	require.NoError(t, err)
	files{"bank.lua": strings.Replace(string(guarded), "lock(deposit, ", "deposit(", 1)}.writeTo(t, folder)
	requireTotals(t, run(t, folder, "test"), 0, "1 passed, 0 failed")
	found := run(t, folder, "test", "--shuffle", "50")
	requireTotals(t, found, 1, "0 passed, 1 failed")
	seed := regexp.MustCompile(`--seed (\d+)`).FindStringSubmatch(found.stdout)[1]
	assert.Equal(t, found, run(t, folder, "test", "--seed", seed))
}

func TestASeedReplaysOrderAndRandomNumbers(t *testing.T) {
	t.Parallel()
	const source = `it("races", function()
		local request = skynet.request()
		for i = 1, 8 do request:add { skynet.newservice "worker", "lua", "echo", i, math.random(1000) } end
		for _, got in request:select() do io.write(got[1], ":", got[2], " ") end
	end)`
	first := runTests(t, source, "--seed", "7")
	assert.Equal(t, first, runTests(t, source, "--seed", "7"))
	assert.NotEqual(t, first, runTests(t, source, "--seed", "8"))
}

func TestMocksStandInForServices(t *testing.T) {
	t.Parallel()
	requireTotals(t, runTests(t, `
		it("answers", function()
			local asked
			luanet.mock("db", { get = function(key) asked = key return 1, 2 end })
			local worker = skynet.newservice "worker"
			assert.are.same({ 1, 2 }, { skynet.call(worker, "lua", "ask", "db", "get", "k") })
			assert.are.equal("k", asked)
			assert.has_error(function() skynet.call(skynet.newservice "db", "lua", "put") end, "the mock of db has no command 'put'")
		end)
		it("ends with its test", function() assert.has_error(function() skynet.uniqueservice "db" end, "not found") end)`), 0, "2 passed, 0 failed")
}

func TestRunnerWritesJUnitAndCoverage(t *testing.T) {
	t.Parallel()
	folder := project(t, files{"sign.lua": "return function(n)\n\tif n < 0 then\n\t\treturn -1\n\telse\n\t\treturn 1\n\tend\nend\n", "a_test.lua": `
		it('<a> & "b"\1', function() require "sign"(1) require "sign"(2) end)
		it("fails", function() error "]]><x>" end)
		pending "later"`})
	got := run(t, folder, "test", "--junit", "out.xml", "--cover", "lcov.info")
	requireTotals(t, got, 1, "1 passed, 1 failed")
	assert.Contains(t, got.stdout, "75.0% (3 of 4 lines) sign.lua")
	lcov, err := os.ReadFile(filepath.Join(folder, "lcov.info"))
	require.NoError(t, err)
	assert.Contains(t, string(lcov), "DA:2,2\nDA:3,0\nDA:5,2\n")

	var report struct {
		Failures int `xml:"failures,attr"`
		Cases    []struct {
			Name    string `xml:"name,attr"`
			Failure string `xml:"failure"`
		} `xml:"testsuite>testcase"`
	}
	text, err := os.ReadFile(filepath.Join(folder, "out.xml"))
	require.NoError(t, err)
	require.NoError(t, xml.Unmarshal(text, &report))
	require.Len(t, report.Cases, 3)
	assert.Equal(t, 1, report.Failures)
	assert.Equal(t, "<a> & \"b\"\ufffd", report.Cases[0].Name)
	assert.Contains(t, report.Cases[1].Failure, "]]><x>")
}

func TestRunnerWatchesFiles(t *testing.T) {
	t.Parallel()
	folder := project(t, files{"a_test.lua": `assert(require "answer" == 42)`, "answer.lua": "return 41"})
	runner := start(t, folder, "test", "--watch")
	runner.await(`0 passed, 1 failed`)
	files{"answer.lua": "return 42"}.writeTo(t, folder)
	runner.await(`1 passed, 0 failed`)
	runner.signal(syscall.SIGINT)
	assert.Zero(t, runner.wait().status)
}

func TestCheckCompilesWithoutRunning(t *testing.T) {
	t.Parallel()
	folder := project(t, files{"good.lua": `print "ran" local load = package.loadlib`, "sub/bad.lua": "\nlocal = 1"})
	got := run(t, folder, "check")
	assert.Equal(t, 1, got.status)
	assert.Contains(t, got.stdout, "sub/bad.lua:2:")
	assert.Contains(t, got.stdout, "good.lua:1: warning:")
	assert.NotContains(t, got.stdout, "ran")
	succeed(t, folder, "check", "good.lua")
}
