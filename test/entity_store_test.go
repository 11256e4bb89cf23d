//go:build unix

package test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"luanet/test/installed"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo"
	"go.mongodb.org/mongo-driver/v2/mongo/options"
)

func startEntityMySQL(t *testing.T) (*database, string) {
	d := newMySQL(t, "CREATE USER IF NOT EXISTS player@'127.0.0.1' IDENTIFIED BY 'secret@/;';\nGRANT ALL ON game.* TO player@'127.0.0.1';\n")
	d.start()
	return d, "mysql://player:secret%40%2F;@127.0.0.1:" + d.port + "/game"
}

func startEntityMongo(t *testing.T) (*database, string) {
	program, d := installed.Program(t, "mongod"), newDatabase(t)
	d.ready = "Waiting for connections"
	d.command = []string{program, "--bind_ip", "127.0.0.1", "--port", d.port, "--dbpath", d.folder, "--nounixsocket", "--setParameter", "enableTestCommands=1"}
	d.start()
	return d, "mongodb://127.0.0.1:" + d.port + "/game?serverSelectionTimeoutMS=1500&heartbeatFrequencyMS=500"
}

// A storeSuite is what every store must pass. A file has no server.
type storeSuite struct {
	server *database
	place  string
}

func TestEntityStores(t *testing.T) {
	t.Parallel()
	for name, open := range map[string]func(*testing.T) (*database, string){
		"sqlite": func(t *testing.T) (*database, string) { return nil, filepath.Join(t.TempDir(), "a ?#%b.db") },
		"redis":  startDurableRedis, "mysql": startEntityMySQL, "mongo": startEntityMongo,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			var s storeSuite
			s.server, s.place = open(t)
			t.Run("keeps what was saved", s.keepsWhatWasSaved)
			t.Run("lets one of two writers save", s.letsOneWriterSave)
			t.Run("outlives killed nodes", s.outlivesKilledNodes)
			t.Run("moves through an export", s.movesThroughAnExport)
			t.Run("raises for an unreadable record", s.raisesForAnUnreadableRecord)
			t.Run("takes the largest record", s.takesTheLargestRecord)
			if s.server != nil {
				s.raisesWhileDown(t)
			}
		})
	}
}

func (s storeSuite) node(t *testing.T) *clusterNode {
	return startEntityNode(t, entitySettings(s.place, ""))
}

func (s storeSuite) keepsWhatWasSaved(t *testing.T) {
	const ids = `ipairs { "a", "A", "a ", "a\0b", "\255'\"", "é", 7, "07", "7.0", ("x"):rep(255), "*", "a:b" }`
	first := s.node(t)
	first.gives(`for i, id in `+ids+` do ask(id, "state.place = ... entity.save()", i) end`, "")
	first.killAndWait()
	second := s.node(t)
	second.gives(`for i, id in `+ids+` do assert(ask(id, "state.place") == i, i) end`, "")
	second.gives(`ask("new", "state.gold, state.place")`, "100 nil")
	assert.NotContains(t, second.stderr.String(), "may lose")
}

func (s storeSuite) takesTheLargestRecord(t *testing.T) {
	const text = `("\0'"):rep((2 << 20) - 32)`
	s.node(t).gives(`ask("large", [[state.text = `+text+` entity.save()]])`, "")
	s.node(t).gives(`ask("large", [[state.text == `+text+`]])`, "true")
}

func (s storeSuite) letsOneWriterSave(t *testing.T) {
	a, b := s.node(t), s.node(t)
	for round := range 2 { // as a new record, and as one that is there
		a.gives(`ask("shared", "state.gold")`, fmt.Sprint(100-round))
		b.gives(`stale = ask("shared", "skynet.self()")`, "")
		a.gives(`ask("shared", "state.gold = state.gold - 1 entity.save()")`, "")
		b.gives(`ask("shared", "state.gold = 0 entity.save()")`, `.*cannot save entity puppet "shared": the store has a newer version.*`)
		b.gives(`ask("shared", "state.gold, skynet.self() ~= ...", stale)`, fmt.Sprint(99-round, " true"))
	}
}

func (s storeSuite) outlivesKilledNodes(t *testing.T) {
	var killed []*clusterNode
	for life := range 6 {
		n := s.node(t)
		n.gives(fmt.Sprintf(`clerks.hire("life%d", 30, 20, "keep", 0) clerks.await(%d)`, life, 40+17*life), "")
		n.killAndWait()
		killed = append(killed, n)
	}
	assert.Greater(t, checkLedgers(t, s.node(t), 20, killed), 400)
}

func (s storeSuite) movesThroughAnExport(t *testing.T) {
	folder := t.TempDir()
	exported := succeed(t, folder, "entity", "export", "--store", s.place).stdout
	// As a Windows editor would save it, under another kind.
	renamed := strings.ReplaceAll(exported, `{"kind":"`, `{"kind":"copy_`)
	files{"all.jsonl": "\ufeff" + strings.ReplaceAll(renamed, "\n", "\r\n")}.writeTo(t, folder)
	count := len(lines(exported)) - 2
	require.Greater(t, count, 30)
	for _, report := range []string{"added %d entities, replaced 0, and found 0 there already\n", "added 0 entities, replaced 0, and found %d there already\n"} {
		assert.Equal(t, fmt.Sprintf(report, count), succeed(t, folder, "entity", "import", "all.jsonl", "--store", s.place).stdout)
	}
	require.Zero(t, shell(t, folder, `luanet entity export --store "$FROM" | luanet entity import --store other.db`, "FROM="+s.place).wait().status)
	records := func(export string) []string { return lines(export)[1 : len(lines(export))-1] }
	wanted := slices.Sorted(slices.Values(slices.Concat(records(exported), records(renamed))))
	got := slices.Sorted(slices.Values(records(succeed(t, folder, "entity", "export", "--store", "other.db").stdout)))
	assert.True(t, slices.Equal(wanted, got), "%d records, and %d wanted", len(got), len(wanted))
	assert.Equal(t, "-- copy_puppet \"7\", version 1\n{\n  gold = 100,\n  log = {},\n  place = 7,\n}\n",
		succeed(t, folder, "entity", "get", "copy_puppet", "7", "--store", s.place).stdout)
}

func (s storeSuite) raisesForAnUnreadableRecord(t *testing.T) {
	folder := project(t, files{"bad.jsonl": `{"luanet_entities":1}
		{"kind":"puppet","id":"later","version":1,"record":"AgYA"}
		{"kind":"puppet","id":"cut","version":1,"record":"AQY="}
		{"kind":"puppet","id":"bare","version":1,"record":"AQ=="}
		{"count":3}`})
	succeed(t, folder, "entity", "import", "bad.jsonl", "--store", s.place)
	n := s.node(t)
	n.gives(`ask("later", "")`, `.*cannot load entity puppet "later": its record has format 2, and this luanet reads format 1`)
	n.gives(`ask("cut", "")`, `.*its record is damaged: .*the data ends inside a value.*`)
	n.gives(`ask("bare", "")`, `.*its record is damaged: it is not one table`)
}

func (s storeSuite) raisesWhileDown(t *testing.T) {
	n := s.node(t)
	n.gives(`ask("outage", "state.gold = 1 entity.save()")`, "")
	s.server.running.killAndWait()
	n.gives(`ask("outage", "state.gold = 2 entity.save()")`, `.*cannot save entity puppet "outage": the entity store \w+://127.0.0.1:.*`)
	n.gives(`ask("shared", "state.gold")`, `.*cannot load entity puppet "shared": the entity store \w+://127.0.0.1:.*`)
	n.gives(`ask("outage", "entity.idle(1)")`, "")
	n.await(`entity puppet "outage" stays, since it cannot save`)
	s.server.start()
	assert.Contains(t, succeed(t, t.TempDir(), "entity", "get", "puppet", "outage", "--store", s.place).stdout, "gold = 1,")
	n.comesToGive(`ask("shared", "state.gold")`, "98")
	n.signal(syscall.SIGTERM)
	assert.Zero(t, n.wait().status, n.transcript())
	assert.Contains(t, succeed(t, t.TempDir(), "entity", "get", "puppet", "outage", "--store", s.place).stdout, "gold = 2,")
	assert.NotContains(t, n.transcript(), "secret")
}

func TestAFullStoreRaisesAndFailsTheStop(t *testing.T) {
	t.Parallel()
	d := newRedis(t)
	d.command = append(d.command, "--maxmemory", "1")
	d.start()
	n := startEntityNode(t, entitySettings("REDIS://:secret@127.0.0.1:"+d.port+"/1", ""))
	n.gives(`ask(1, "entity.save()")`, `.*cannot save entity puppet "1": .*OOM.*`)
	n.await("it may lose saves that it has acknowledged: appendonly is no, and should be yes")
	n.signal(syscall.SIGTERM)
	assert.Equal(t, 1, n.wait().status)
	n.await(`entity puppet "1" has lost the changes since its last save`)
}

func TestASaveThatLandsLateIsNoConflict(t *testing.T) {
	t.Parallel()
	d, url := startDurableRedis(t)
	n := startEntityNode(t, entitySettings(url+"?read_timeout=2s", ""))
	n.gives(`ask(1, "entity.save()")`, "")
	d.running.signal(syscall.SIGSTOP)
	n.gives(`ask(1, "state.gold = 1 entity.save()")`, ".*cannot save.*timeout.*")
	d.running.signal(syscall.SIGCONT)
	stored := func() string { return succeed(t, t.TempDir(), "entity", "get", "puppet", "1", "--store", url).stdout }
	assert.Contains(t, stored(), "version 2\n{\n  gold = 1,")
	n.gives(`ask(1, "state.gold = 2 entity.save()")`, "")
	assert.Contains(t, stored(), "version 3\n{\n  gold = 2,")
}

func TestASaveWaitsForTheJournalOfALoneMongoDB(t *testing.T) {
	t.Parallel()
	_, url := startEntityMongo(t)
	client, err := mongo.Connect(options.Client().ApplyURI(url))
	require.NoError(t, err)
	defer func() { _ = client.Disconnect(t.Context()) }()
	pauseJournal := func(mode string) {
		command := bson.D{{Key: "configureFailPoint", Value: "pauseJournalFlusherBeforeFlush"}, {Key: "mode", Value: mode}}
		require.NoError(t, client.Database("admin").RunCommand(t.Context(), command).Err())
	}
	n := startEntityNode(t, entitySettings(url, ""))
	n.gives(`ask(1, "entity.save()")`, "")
	pauseJournal("alwaysOn")
	n.gives(`skynet.fork(function() ask(1, "state.gold = 1 entity.save()") saved = true end)`, ".*")
	n.gives(`skynet.sleep(100) return saved`, "nil")
	pauseJournal("off")
	n.comesToGive(`saved`, "true")
}

func TestASaveWaitsForTheMajorityOfAReplicaSet(t *testing.T) {
	t.Parallel()
	d := newMongo(t, "--slowms", "-1") // so it logs every command
	d.run("mongo_setup.lua")
	startEntityNode(t, entitySettings("mongodb://127.0.0.1:"+d.port+"/game", "")).gives(`ask(1, "entity.save()")`, "")
	d.running.await(`"update":"luanet_entities".*"writeConcern":\{"w":"majority","j":true`)
}

func TestAFileThatIsNoStoreIsLeftAlone(t *testing.T) {
	t.Parallel()
	text := strings.Repeat("my notes\n", 100)
	path := filepath.Join(project(t, files{"notes.txt": text}), "notes.txt")
	startEntityNode(t, entitySettings(path, "")).gives(`ask(1, "")`, `.*cannot load entity puppet "1": the entity store .*notes.txt: file is not a database.*`)
	kept, err := os.ReadFile(path)
	require.NoError(t, err)
	assert.Equal(t, text, string(kept))
}
