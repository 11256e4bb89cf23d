//go:build unix

package test

import (
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

// bufferingStore keeps what it is given until its hook, as a write-behind cache does.
const bufferingStore = preamble + `local kept = 0
	luanet.on_stop(function() print("store has", kept) end)
	skynet.start(function()
		skynet.dispatch("lua", function(_, _, gold) kept = kept + gold skynet.retpack() end)
	end)`

// serving ends a service that takes requests, so that its place in the order depends on others.
const serving = ` skynet.start(function() skynet.dispatch("lua", function() skynet.retpack "pong" end) end)`

func TestHooksRunAfterThoseOfTheirUsers(t *testing.T) {
	t.Parallel()
	const saveInUnique = `luanet.on_stop(function() skynet.sleep(1) skynet.call(skynet.uniqueservice "store", "lua", 1) end)`
	for name, c := range map[string]struct{ main, agent, want string }{
		"the agent launches the unique store": {
			`skynet.newservice "agent"`,
			`local store = skynet.uniqueservice "store" luanet.on_stop(function() skynet.call(store, "lua", 1) end)` + serving, "store has\t1\n",
		},
		"a later agent launches it": {
			`skynet.newservice "agent" skynet.newservice("agent", "first")`,
			`if ... then skynet.uniqueservice "store" end ` + saveInUnique + serving, "store has\t2\n",
		},
		"the agent that launched it has gone": {
			`skynet.newservice "agent" skynet.kill(skynet.newservice("agent", "first"))`,
			`if ... then skynet.uniqueservice "store" end ` + saveInUnique + serving, "store has\t1\n",
		},
		"it is newer than a crowd that came on demand": {
			`skynet.start(function() skynet.timeout(1, function()
				for _ = 1, 9 do skynet.newservice "agent" end
				skynet.uniqueservice "store"
				luanet.stop()
			end) end)`, saveInUnique + serving, "store has\t9\n",
		},
		"a hook launches it":           {`for _ = 1, 3 do skynet.newservice "agent" end`, saveInUnique + serving, "store has\t3\n"},
		"the hooks of a crowd find it": {`for _ = 1, 30 do skynet.newservice "agent" end`, saveInUnique + serving, "store has\t30\n"},
		"the script's hook finds it": {
			saveInUnique + ` skynet.newservice "agent"`, `skynet.uniqueservice "store"` + serving, "store has\t1\n",
		},
		"an agent comes during the stop": {
			`skynet.start(function()
				local store = skynet.newservice "store"
				skynet.dispatch("lua", function() skynet.newservice("agent", store) skynet.ret() end)
				skynet.newservice("agent", store, skynet.self())
				luanet.stop()
			end)`,
			`local store, main = ... luanet.on_stop(function()
				if main then skynet.call(tonumber(main), "lua") end
				skynet.call(tonumber(store), "lua", 1)
			end)` + serving, "store has\t2\n",
		},
		"an older store goes by a name": {
			`skynet.name(".store", skynet.newservice "store") for _ = 1, 9 do skynet.newservice "agent" end`,
			`luanet.on_stop(function() skynet.sleep(1) skynet.send(".store", "lua", 1) end)` + serving, "store has\t9\n",
		},
		"a unique service saves into an older one": {
			`luanet.on_stop(function() end) skynet.name(".store", skynet.newservice "store") skynet.uniqueservice "agent"`,
			`luanet.on_stop(function() skynet.call(".store", "lua", 1) end)` + serving, "store has\t1\n",
		},
		"the store is the agent's own": {
			`skynet.newservice "agent"`,
			`skynet.start(function()
				local store = skynet.newservice "store"
				luanet.on_stop(function() skynet.call(store, "lua", 1) end)
			end)`, "store has\t1\n",
		},
		"a hook calls a newer service": {
			`local agent = skynet.newservice "agent" luanet.on_stop(function() print(skynet.call(agent, "lua")) end)`,
			`luanet.on_stop(function() print "agent" end)` + serving, "agent\npong\n",
		},
		"only hooks reach a service that has saved": {
			`local relay, agent = skynet.newservice "relay", skynet.newservice "agent"
			luanet.on_stop(function() print(skynet.call(relay, "lua", ("return select(2, pcall(skynet.call, %d, 'lua')):match 'has stopped'"):format(agent))) end)`,
			`luanet.on_stop(function() end)` + serving, "has stopped\n",
		},
		"a watcher sees the exit before its own hook": {
			`luanet.on_exit(skynet.newservice "agent", function() print "gone" end) luanet.on_stop(function() print "main" end)`,
			serving, "gone\nmain\n",
		},
		"a use shows only after the hooks": {
			`skynet.uniqueservice "agent" skynet.uniqueservice "store"`, saveInUnique + serving, "store has\t0\nstore has\t1\n",
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			folder := project(t, files{"main.lua": preamble + c.main, "agent.lua": preamble + c.agent, "store.lua": bufferingStore, "relay.lua": runnerService})
			assert.Equal(t, c.want, succeed(t, folder, "main.lua").stdout)
		})
	}
}

// No save is answered before all have come, so hooks that ran one by one would hang.
func TestPeersStopSideBySide(t *testing.T) {
	t.Parallel()
	got := succeed(t, project(t, files{
		"main.lua":  preamble + `local db = skynet.newservice "db" for id = 1, 500 do skynet.newservice("agent", db, id) end`,
		"agent.lua": preamble + `local db = tonumber((...)) luanet.on_stop(function() skynet.call(db, "lua") end)` + serving,
		"db.lua": preamble + `local waiting = {}
			luanet.on_stop(function() print(#waiting) end)
			skynet.start(function() skynet.dispatch("lua", function()
				waiting[#waiting + 1] = skynet.response()
				if #waiting == 500 then for _, respond in ipairs(waiting) do respond(true) end end
			end) end)`,
	}), "main.lua")
	assert.Equal(t, "500\n", got.stdout)
}

// graphService holds some gold, and passes all that it holds to the next service in its hook.
const graphService = preamble + `local target, lookup, how, buffers, gold = %q, %q, %q, %t, %d
	local function find() return skynet.uniqueservice(target) end
	local function pass(amount)
		if target == "" then print(amount) else skynet[how](find(), "lua", amount) end
	end
	if buffers then
		luanet.on_stop(function()
			skynet.sleep(gold %% 2)
			local amount = gold
			gold = 0
			pass(amount)
		end)
	end
	skynet.start(function()
		skynet.dispatch("lua", function(_, _, amount)
			if amount == "play" then
				if lookup == "later" then find() end
			elseif type(amount) == "string" then
				skynet.newservice(amount)
			elseif buffers then
				gold = gold + amount
			else
				pass(amount)
			end
			skynet.ret()
		end)
		if lookup == "start" then find() end
	end)`

func TestEverySaveArrivesInRandomGraphs(t *testing.T) {
	t.Parallel()
	for seed := range uint64(20) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			random := rand.New(rand.NewPCG(seed, 17))
			pick := func(among ...string) string { return among[random.IntN(len(among))] }
			content, stores := files{}, 2+random.IntN(8)
			var steps, late []string
			want := 0
			define := func(name string, targets int, buffers bool, gold int) {
				target, lookup := "", "hook"
				if targets > 0 {
					target, lookup = fmt.Sprint("store", random.IntN(targets)), pick("start", "later", "hook")
				}
				content[name+".lua"] = fmt.Sprintf(graphService, target, lookup, pick("call", "call", "send"), buffers, gold)
			}
			for i := range stores {
				define(fmt.Sprint("store", i), i, random.IntN(4) > 0, 0)
				if random.IntN(2) == 0 {
					steps = append(steps, fmt.Sprintf(`skynet.call(skynet.uniqueservice "store%d", "lua", "play")`, i))
				}
			}
			for i := range 1 + random.IntN(4) {
				name, gold := fmt.Sprint("agent", i), 1+random.IntN(1000)
				define(name, stores, true, gold)
				for range 1 + random.IntN(9) {
					if want += gold; random.IntN(4) == 0 {
						late = append(late, fmt.Sprintf(`luanet.%s(function() skynet.newservice %q end)`, pick("on_drain", "on_stop"), name))
					} else {
						steps = append(steps, fmt.Sprintf(`skynet.call(skynet.newservice %q, "lua", "play")`, name))
					}
				}
			}
			random.Shuffle(len(steps), func(i, j int) { steps[i], steps[j] = steps[j], steps[i] })
			content["main.lua"] = preamble + strings.Join(append(steps, late...), "\n")
			got, saved := succeed(t, project(t, content), "main.lua"), 0
			for _, line := range strings.Fields(got.stdout) {
				amount, _ := strconv.Atoi(line)
				saved += amount
			}
			assert.Equal(t, want, saved, got.stderr)
			assert.NotContains(t, got.stderr, "error:")
		})
	}
}

func TestParkedRequestsFailAndOthersFinish(t *testing.T) {
	t.Parallel()
	got := succeed(t, faultProject(t, "", `
		local polls, relay, busy = skynet.newservice "runner", skynet.newservice "runner", skynet.newservice "runner"
		local outcomes = {}
		local function ask(name, service, source)
			skynet.fork(function()
				local ok, result = pcall(skynet.call, service, "lua", source)
				outcomes[name] = ok and result or result:match "only waited"
			end)
		end
		ask("wait", polls, "skynet.wait()")
		ask("sleep", polls, "skynet.sleep(6000)")
		ask("response", polls, "skynet.response() skynet.wait()")
		ask("relayed", relay, ("skynet.call(%d, 'lua', 'skynet.wait()')"):format(polls))
		skynet.call(busy, "lua", "lock = require 'skynet.queue'()")
		ask("slow", busy, "return lock(function() skynet.sleep(160) return 'done' end)")
		ask("queued", busy, "return lock(tostring, 'done')")
		skynet.sleep(5)
		luanet.on_stop(function()
			for _, name in ipairs { "wait", "sleep", "response", "relayed", "slow", "queued" } do print(outcomes[name]) end
		end)`), "main.lua")
	assert.Equal(t, strings.Repeat("only waited\n", 4)+"done\ndone\n", got.stdout)
}
