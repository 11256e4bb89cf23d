//go:build unix

package test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// puppetProject has a script that begins with the modules it needs.
func puppetProject(t *testing.T, script string) string {
	return project(t, files{
		"game/puppet.lua": readPage(t, "test/lua/puppet.lua"),
		"game/main.lua":   `local skynet, luanet, entity = require "skynet.manager", require "luanet", require "luanet.entity" ` + script,
	})
}

func storedPuppet(t *testing.T, folder, id string) string {
	t.Helper()
	return succeed(t, filepath.Join(folder, "game"), "entity", "get", "puppet", id).stdout
}

func TestTheDefaultStoreIsMadeAtFirstUse(t *testing.T) {
	t.Parallel()
	folder := puppetProject(t, `if ... then entity.send("puppet", 1, "state.gold = state.gold + 1") end`)
	succeed(t, folder, "game/main.lua")
	assert.Contains(t, run(t, filepath.Join(folder, "game"), "entity", "export").stderr, "there is no entity store")
	assert.NoFileExists(t, filepath.Join(folder, "game", "entities.db"))
	// The script ends before the entity has even started.
	for range 3 {
		assert.Empty(t, succeed(t, folder, "game/main.lua", "earn").stderr)
	}
	assert.Contains(t, storedPuppet(t, folder, "1"), "gold = 103,")
}

func TestAStopSavesWhatHooksGiveEntities(t *testing.T) {
	t.Parallel()
	folder := puppetProject(t, `
		skynet.start(function()
			for id = 1, 50 do entity.call("puppet", id, "state.gold = 1 luanet.on_stop(function() state.hooked = true end)") end
			luanet.on_stop(function()
				entity.call("puppet", 1, "state.gold = state.gold + 1")
				entity.send("puppet", "late", "entity.send('puppet', 'later', 'state.gold = 3')")
			end)
			-- A caller that never rests must not keep the node from ending.
			skynet.fork(function() while pcall(entity.call, "puppet", "busy", "") do end end)
			print "ready"
		end)`)
	p := start(t, folder, "game/main.lua")
	p.await("ready")
	p.signal(syscall.SIGTERM)
	require.Zero(t, p.wait().status, p.transcript())
	assert.Contains(t, storedPuppet(t, folder, "1"), "gold = 2,\n  hooked = true,")
	assert.Contains(t, storedPuppet(t, folder, "50"), "gold = 1,\n  hooked = true,")
	assert.Contains(t, storedPuppet(t, folder, "later"), "gold = 3,")
}

func TestAStopThatGivesUpHasSavedEntities(t *testing.T) {
	t.Parallel()
	folder := puppetProject(t, `
		skynet.start(function()
			entity.call("puppet", 1, "state.gold = 1")
			luanet.on_stop(function() skynet.sleep(100000) end)
			luanet.stop()
		end)`)
	files{"game/luanet.toml": "stop_timeout = 2"}.writeTo(t, folder)
	assert.Equal(t, 1, run(t, folder, "game/main.lua").status)
	assert.Contains(t, storedPuppet(t, folder, "1"), "gold = 1,")
}

func TestMessagesRaceLeavingAndKillsOnRealThreads(t *testing.T) {
	t.Parallel()
	folder := puppetProject(t, `
		local NOTE = "entity.idle(1) local i, main = ... table.insert(state.log, i) counted = counted or skynet.send(main, 'lua')"
		local left, lives = 20, 0
		skynet.dispatch("lua", function() lives = lives + 1 end)
		for id = 1, left do
			skynet.fork(function()
				for i = 1, 100 do
					entity.send("puppet", id, NOTE, i, skynet.self())
					if i % 25 == 0 then
						entity.call("puppet", id, "entity.save()")
						entity.send("puppet", id, "skynet.kill(skynet.self())")
					elseif i % 2 == 0 then
						skynet.sleep(math.random(3))
					end
				end
				left = left - 1
			end)
		end
		while left > 0 do skynet.sleep(1) end
		for id = 1, 20 do print(entity.call("puppet", id, "table.concat(state.log, ' ')")) end
		assert(lives > 80)`)
	var numbers []string
	for i := range 100 {
		numbers = append(numbers, fmt.Sprint(i+1))
	}
	assert.Equal(t, strings.Repeat(strings.Join(numbers, " ")+"\n", 20), succeed(t, folder, "game/main.lua").stdout)
}

func TestAReloadReachesEntities(t *testing.T) {
	t.Parallel()
	const source = `local skynet, entity = require "skynet", require "luanet.entity"
		local state = entity.load { calls = 0 }
		local function word() return "old" end
		skynet.start(function()
			skynet.dispatch("lua", function() state.calls = state.calls + 1 skynet.retpack(word(), state.calls) end)
		end)`
	folder := puppetProject(t, `
		print(entity.call("speaker", 1))
		assert(os.rename("next.lua", "game/speaker.lua"))
		assert(luanet.reload "speaker")
		print(entity.call("speaker", 1))`)
	files{"game/speaker.lua": source, "next.lua": strings.Replace(source, "old", "new", 1)}.writeTo(t, folder)
	assert.Equal(t, "old\t1\nnew\t2\n", succeed(t, folder, "game/main.lua").stdout)
}

func TestASupervisorKeepsItsNodeRunningAndGoesWithIt(t *testing.T) {
	t.Parallel()
	folder := puppetProject(t, `
		skynet.start(function()
			skynet.call(luanet.supervise("puppet", "plain"), "lua", "skynet.timeout(1, function() skynet.kill(skynet.self()) end) return")
			skynet.exit()
		end)`)
	p := start(t, folder, "--log-level", "debug", "game/main.lua")
	p.await(`(?s)puppet starts again in 0.1 s: it was killed.*LAUNCH snlua puppet plain`)
	p.signal(syscall.SIGTERM)
	assert.Zero(t, p.wait().status, p.transcript())
	assert.Equal(t, 1, strings.Count(p.transcript(), "starts again"))
}

// The record of format 1 that every later release must read.
const formatOneExport = `{"luanet_entities":1}
{"kind":"puppet","id":"ann","version":3,"record":"AQYkZ29sZAoHAA=="}
{"count":1}
`

func TestTheEntityCommand(t *testing.T) {
	t.Parallel()
	folder := puppetProject(t, `entity.call("puppet", "ann", "for k, v in pairs(...) do state[k] = v end",
		{ ["end"] = { 2.0, "é\n\255\"", [-1] = 1 / 0 }, [true] = false })`)
	game := filepath.Join(folder, "game")
	files{"one.jsonl": formatOneExport, "cut.jsonl": strings.TrimSuffix(formatOneExport, "{\"count\":1}\n"), "other.json": "[1]"}.writeTo(t, game)
	refused := func(status int, problem string, args ...string) {
		t.Helper()
		got := run(t, game, append([]string{"entity"}, args...)...)
		assert.Equal(t, status, got.status, args)
		assert.Contains(t, got.stderr, problem)
	}
	refused(1, "nothing was imported: the file is cut short", "import", "cut.jsonl")
	refused(1, "line 1: this is not what luanet entity export writes", "import", "other.json")
	assert.NoFileExists(t, filepath.Join(game, "entities.db"))
	succeed(t, game, "entity", "import", "one.jsonl")
	assert.Equal(t, formatOneExport, succeed(t, game, "entity", "export").stdout)

	succeed(t, folder, "game/main.lua")
	assert.Equal(t, `-- puppet "ann", version 4
{
  [true] = false,
  ["end"] = {
    [-1] = 1/0,
    [1] = 2.0,
    [2] = "é\x0a\xff\"",
  },
  gold = 7,
  log = {},
}
`, storedPuppet(t, folder, "ann"))
	refused(1, `1 records were left out, since the store has them with other contents, such as puppet "ann"`, "import", "one.jsonl")
	assert.Contains(t, succeed(t, game, "entity", "import", "--replace", "one.jsonl").stdout, "replaced 1")
	assert.Equal(t, "-- puppet \"ann\", version 5\n{\n  gold = 7,\n}\n", storedPuppet(t, folder, "ann"))

	refused(1, `the store has no entity puppet "bo"`, "get", "puppet", "bo")
	refused(1, "file exists", "export", "entities.db")
	refused(1, `"postgres://127.0.0.1/game" is neither a file nor`, "export", "--store", "postgres://me:secret@127.0.0.1/game")
	refused(1, "the URL is malformed", "export", "--store", "redis://:sec%ret@127.0.0.1")
	refused(2, "write entity get KIND ID", "get", "puppet")
	succeed(t, game, "entity", "export", "backup.jsonl")
	backup, err := os.ReadFile(filepath.Join(game, "backup.jsonl"))
	require.NoError(t, err)
	assert.Equal(t, strings.Replace(formatOneExport, `"version":3`, `"version":5`, 1), string(backup))
}

func TestEntitySettingsAreChecked(t *testing.T) {
	t.Parallel()
	etcd := fmt.Sprintf("[cluster]\nname = 'a'\netcd = ['127.0.0.1:%d']\n", freePort(t))
	for settings, problem := range map[string]string{
		etcd + "[entity]\nstore = 'shared.db'": "shared.db cannot be a cluster's entity store: an entity that moves to another node would not find its saves",
		"[entity]\nkinds = ['pupet']":          `entity.kinds has "pupet", but no service file has that name`,
		"[entity]\nkinds = []":                 "no node hosts the kind 'puppet'",
		"[entity]\nstore = 'none/such.db'":     "such.db: unable to open database file",
	} {
		folder := puppetProject(t, `entity.call("puppet", 1, "")`)
		files{"game/luanet.toml": settings}.writeTo(t, folder)
		got := run(t, folder, "game/main.lua")
		assert.Equal(t, 1, got.status)
		assert.Contains(t, got.stderr, problem)
	}
}
