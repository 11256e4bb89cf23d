//go:build unix

package test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// A releaseNode runs one service that the test edits.
type releaseNode struct {
	*process
	folder, address, source string
}

const beatService = `local luanet, serve = require "luanet", require "serve"
local PERIOD, RATE, LIMIT = 1000, 1, 1
local CMD, beats = {}, 0
local function setup() CMD.limit = LIMIT end
local function tick() beats = beats + RATE end
function CMD.watch() luanet.every(500, function() tick() end) end
serve(CMD, function()
	setup()
	CMD.watch()
	luanet.every(PERIOD, tick)
end)
-- MORE
`

func startRelease(t *testing.T) *releaseNode {
	n := &releaseNode{source: beatService, folder: project(t, files{"beat.lua": beatService, "serve.lua": `
		local skynet = require "skynet"
		return function(CMD, init) skynet.start(function() skynet.dispatch("lua", function(_, _, name) CMD[name]() end) init() end) end`,
		"main.lua": `local skynet = require "skynet" skynet.start(function() skynet.newservice "beat" print "up" end)`})}
	n.process = start(t, n.folder, "--admin", "127.0.0.1:0", "main.lua")
	n.address = n.await(`admin at http://(\S+)`)[1]
	n.await(`(?m)^up$`)
	return n
}

func (n *releaseNode) save(changes ...string) {
	files{"beat.lua": strings.NewReplacer(changes...).Replace(n.source)}.writeTo(n.t, n.folder)
}

func (n *releaseNode) ask(args ...string) result {
	return run(n.t, n.folder, append(args, "--admin", n.address)...)
}

func TestTheReportAndTheStatusSayWhatTookEffect(t *testing.T) {
	t.Parallel()
	n := startRelease(t)
	assert.Equal(t, "the node runs what its files say\n", n.ask("status").stdout)
	assert.Equal(t, "reload: nothing changed, since no file differs from what runs\n", n.ask("reload", "--all").stdout)

	edits := []string{"1000, 1, 1", "1, 2, 3", "= LIMIT", "= -LIMIT", "\tCMD.watch()", "\tCMD.watch() CMD.ready = true", "500", "5"}
	n.save(edits...)
	assert.Equal(t, "differs from what runs: beat.lua\n", n.ask("status").stdout)
	refused := n.ask("reload", "--all", "--strict")
	assert.Equal(t, 1, refused.status)
	assert.Contains(t, refused.stderr, "5 edits would wait for a restart")
	assert.Equal(t, []string{
		"reload beat.lua: 1 service took the change",
		"  changed: beat.lua:2: RATE",
		"  changed: beat.lua:6: function CMD.watch",
		"  needs a restart: beat.lua:4: `CMD.limit = -LIMIT` was computed from LIMIT, and is not computed again",
		"  needs a restart: beat.lua:4: function setup was edited, and nothing calls it again",
		"  needs a restart: beat.lua:6: a running luanet.every keeps its period",
		"  needs a restart: beat.lua:7: `function() ...` was edited, and nothing calls it again",
		"  needs a restart: beat.lua:10: a running luanet.every keeps the period that PERIOD gave it",
	}, lines(n.ask("reload", "--all").stdout))

	n.save(append(edits, "-- MORE", "-- a comment")...)
	assert.Equal(t, "reload beat.lua: nothing changed\n", n.ask("reload", "beat").stdout)
	assert.Equal(t, 5, strings.Count(n.ask("status").stdout, "needs a restart: beat.lua:"))

	n.save()
	assert.NotContains(t, n.ask("reload", "--all").stdout, "needs a restart")
	assert.Equal(t, "the node runs what its files say\n", n.ask("status").stdout)
}

func TestMigrationsAreNamedAndMayFailTheCommand(t *testing.T) {
	t.Parallel()
	n := startRelease(t)
	n.save("-- MORE", "luanet.on_reload('first', function() error 'no' end)\nluanet.on_reload('second', function() print 'second ran' end)")
	assert.Contains(t, n.ask("reload", "--all", "--dry-run").stdout, `migration: beat.lua:12: on_reload "first" (1 service)`)
	failed := n.ask("reload", "--all")
	assert.Equal(t, 1, failed.status)
	assert.Regexp(t, `failed: service :\w+ \(beat\): beat.lua:12: on_reload "first" raised: beat.lua:12: no`, failed.stderr)
	assert.Contains(t, failed.stderr, `"second" waits for the next reload`)
	assert.Equal(t, result{0, "reload beat.lua: 1 service took the change\n  migration: beat.lua:13: on_reload \"second\" (1 service)\n", ""},
		n.ask("reload", "beat", "--modules"))
	n.await("second ran")
}

func TestEachNodeIsTriedBeforeAnyIsChanged(t *testing.T) {
	t.Parallel()
	good, bad := startRelease(t), startRelease(t)
	both := []string{"reload", "--all", "--admin", good.address + "," + bad.address}
	good.save("-- MORE", "local more = tostring(1)")
	bad.save("-- MORE", "local more = error 'not here'")
	got := run(t, good.folder, both...)
	assert.Equal(t, 1, got.status)
	assert.Regexp(t, good.address+`:\n  it would take.*\n`+bad.address+`: failed\n.*not here`, got.stdout)
	assert.Equal(t, "differs from what runs: beat.lua\n", good.ask("status").stdout)

	bad.save("-- MORE", "local more = 2")
	assert.Equal(t, 2, strings.Count(succeed(t, good.folder, both...).stdout, "added: beat.lua:12: more"))
	assert.Equal(t, 2, strings.Count(good.ask("status", "--admin", bad.address).stdout, "runs what its files say"))
}

func TestReleasesAreNoticedHoweverTheyAreDeployed(t *testing.T) {
	t.Parallel()
	const put = `put() { mkdir -p $1; echo "return { version = $v }" >$1/rules.lua; cp main.lua $1; }; `
	const link = `put releases/$v; ln -s releases/$v next; mv -T next app`
	for name, way := range map[string]struct{ deploy, from string }{
		"a link":                 {link, "."},
		"a link that it is in":   {link, "app"},
		"a parent":               {`put new; [ ! -d app ] || mv app old$v; mv new app`, "."},
		"a parent that it is in": {`put new; [ ! -d app ] || mv app old$v; mv new app`, "app"},
		"a ConfigMap": {`put app/..v$v; cd app; ln -s ..v$v ..tmp; mv -T ..tmp ..data; rm -rf ..v$((v - 1))
			[ $v != 1 ] || ln -s ..data/rules.lua ..data/main.lua .`, "."},
	} {
		for _, watches := range []bool{true, false} {
			t.Run(fmt.Sprint(name, " ", watches), func(t *testing.T) {
				t.Parallel()
				folder := project(t, files{"main.lua": `
					local skynet, rules, last = require "skynet", require "rules"
					skynet.start(function() require("luanet").every(1, function()
						if rules.version ~= last then last = rules.version print("running " .. last) end
					end) end)`})
				deploy := func(version int) {
					cmd := exec.Command("sh", "-ec", put+way.deploy)
					cmd.Dir, cmd.Env = folder, append(os.Environ(), fmt.Sprint("v=", version))
					output, err := cmd.CombinedOutput()
					require.NoError(t, err, "%s", output)
				}
				deploy(1)
				script, _ := filepath.Rel(way.from, "app/main.lua")
				node := start(t, filepath.Join(folder, way.from), fmt.Sprint("--watch=", watches), "--admin", "127.0.0.1:0", script)
				address := node.await(`admin at http://(\S+)`)[1]
				node.await("running 1")
				for version := 2; version <= 3; version++ {
					if deploy(version); !watches {
						succeed(t, folder, "reload", "--all", "--admin", address)
					}
					node.await(fmt.Sprint("running ", version))
				}
			})
		}
	}
}
