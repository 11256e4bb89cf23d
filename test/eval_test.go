package test

import (
	"bufio"
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const agentService = `local skynet = require "skynet.manager"
local id = ...
local LIMIT <const> = 10 * 10
local wallet = { gold = 7, bag = { "rope", "lamp" } }
local unused = "kept"
do local wallet = "hidden" end
local CMD = {}
function CMD.buy(item, price)
	local left = wallet.gold - price
	if left < 0 then
		error("too dear: " .. item)
	end
	wallet.gold = left
	return left
end
function CMD.id() return id end
function CMD.spin() while true do end end
skynet.start(function()
	if id == "p77" then skynet.register ".vip"; skynet.register "VIP" end
	skynet.dispatch("lua", function(_, _, command, ...)
		local result = CMD[command](...)
		skynet.retpack(result)
	end)
end)
`

var agentProject = files{
	"agent.lua": agentService,
	"main.lua": `local skynet = require "skynet"
		local agents = {}
		skynet.start(function()
			for _, id in ipairs { "p7", "p77", "p78" } do agents[id] = skynet.newservice("agent", id, "eu") end
			print("ready", skynet.address(agents.p77), skynet.address(agents.p7), skynet.getenv "debug")
		end)`,
}

// startAgents returns a node whose worker is the agent p77, and whose spinner is p7.
func startAgents(t *testing.T, settings string, flags ...string) adminNode {
	folder := project(t, agentProject)
	files{"luanet.toml": settings}.writeTo(t, folder)
	node := start(t, folder, append(flags, "--admin", "127.0.0.1:0", "main.lua")...)
	ready := node.await(`ready\t(\S+)\t(\S+)`)
	return adminNode{node, folder, node.await(`admin at http://(\S+)`)[1], ready[1], ready[2]}
}

func (n adminNode) tryEval(selector, code string) result {
	return run(n.t, n.folder, "eval", "--admin", n.address, selector, code)
}

func (n adminNode) evaluated(selector, code string) string {
	n.t.Helper()
	return strings.TrimSuffix(succeed(n.t, n.folder, "eval", "--admin", n.address, selector, code).stdout, "\n")
}

func TestOneSelectorFindsAService(t *testing.T) {
	t.Parallel()
	node := startAgents(t, "", "--debug")
	for _, selector := range []string{node.worker, ".vip", "VIP", "agent p77", " agent  p77 eu "} {
		assert.Equal(t, `"p77"`, node.evaluated(selector, "id"), selector)
		listed := lines(succeed(t, node.folder, "ps", "--admin", node.address, selector).stdout)
		require.Len(t, listed, 2, selector)
		assert.Regexp(t, `^`+node.worker+` +agent .* \.vip,VIP +p77 eu$`, listed[1])
	}
	node.evaluated("main", "skynet.newservice('debug_console', 0)")
	console, err := net.Dial("tcp", node.await(`debug console at (\S+)`)[1])
	require.NoError(t, err)
	defer func() { _ = console.Close() }()
	for _, line := range []string{"call 'agent p77' 'id'", "call VIP 'id'"} {
		_, err = fmt.Fprintln(console, line)
		require.NoError(t, err)
	}
	for answers, found := bufio.NewScanner(console), 0; found < 2; {
		require.True(t, answers.Scan())
		require.NotEqual(t, "<CMD Error>", answers.Text())
		found += strings.Count(answers.Text(), "1\tp77")
	}
	assert.Equal(t, `"p7"`, node.evaluated("agent p7", "id"))
	assert.Len(t, lines(succeed(t, node.folder, "ps", "--admin", node.address, "agent").stdout), 4)
	assert.Regexp(t, `(?s)"agent" matches 3 services.*agent p77 eu \[\.vip VIP\]`, node.tryEval("agent", "id").stderr)
	assert.Contains(t, node.tryEval("agent p9", "id").stderr, `there is no service "agent p9"`)
	assert.Contains(t, run(t, node.folder, "ps", "--admin", node.address, ".nobody").stderr, `there is no service ".nobody"`)
}

func TestEvalRunsAmongTheTopLevelLocals(t *testing.T) {
	t.Parallel()
	node := startAgents(t, "debug = true\n[env]\ndebug = 'own'")
	node.await(`ready.*\town`)
	for _, c := range [][2]string{
		{"wallet", `{gold = 7, bag = {"rope", "lamp"}}`},
		{"unused, LIMIT, nil, 1.0, 'a\\n\\255'", "\"kept\"\n100\nnil\n1.0\n\"a\\n\\xFF\""},
		{"wallet = { gold = 50 } -- a new table", ""},
		{"skynet.call('.vip', 'lua', 'buy', 'axe', 8)", "42"},
		{"for i = 1, 2 do print(i, { i }) end return 'end'", "1\t{1}\n2\t{2}\n\"end\""},
		{"local t = { ['end'] = 1, [2.5] = true }; t.me = t; return t", `{["end"] = 1, [2.5] = true, me = <cycle>}`},
		{"{ setmetatable({}, { __tostring = function() return 'Axe' end }) }", "{Axe}"},
		{"setmetatable({}, { __pairs = function() return next, wallet end })", "{gold = 42}"},
		{"CMD.id", "function <agent.lua:16>"},
	} {
		assert.Equal(t, c[1], node.evaluated(".vip", c[0]), c[0])
	}
	assert.Contains(t, node.evaluated(".vip", "local t = {} for i = 1, 1e5 do t[i] = i end return t"), "  200,\n  ... 99800 more\n}")
	assert.Less(t, len(node.evaluated(".vip", "local t = {} for i = 1, 50 do local u = {} for k = 1, 200 do u[k] = t end t = u end return t")), 1<<20)
	for code, wanted := range map[string]string{
		"print 'so far' wallet.x.y = 1": "so far\neval:1: attempt to index a nil value (field 'x')",
		"error { code = 3 }":            "{code = 3}",
		"LIMIT = 1":                     "attempt to assign to const variable 'LIMIT'",
		"1 +":                           "syntax error: eval:1: unexpected symbol near <eof>",
		"end, function()":               "syntax error",
	} {
		got := node.tryEval(".vip", code)
		assert.Equal(t, 1, got.status, code)
		assert.Contains(t, got.stderr, wanted)
	}
	node.await(`eval from 127\.0\.0\.1:\d+ in agent p77 eu \[\.vip VIP\]: "LIMIT = 1"`)

	piped := exec.Command(binary, "eval", "--admin", node.address, ".vip")
	piped.Stdin = strings.NewReader("\ufefflocal n = wallet.gold\r\nreturn n + 1\r\n")
	assert.Equal(t, "43\n", startCommand(t, piped).wait().stdout)

	files{"agent.lua": strings.Replace(agentService, "local CMD", "local added = 5\nlocal CMD", 1)}.writeTo(t, node.folder)
	succeed(t, node.folder, "reload", "--admin", node.address, "agent")
	assert.Equal(t, "47", node.evaluated(".vip", "added + wallet.gold"))

	endless := start(t, node.folder, "eval", "--admin", node.address, ".vip", "skynet.error 'looping now' while true do end")
	node.await(`\] looping now`)
	require.NoError(t, endless.cmd.Process.Kill())
	assert.Equal(t, "1", node.evaluated(".vip", "1"), "code ends with its client")
	assert.Equal(t, 1, node.tryEval(".vip", "skynet.exit()").status)
}

func TestStateIsATreeEvenOfAStuckService(t *testing.T) {
	t.Parallel()
	node := startAgents(t, "", "--debug")
	node.evaluated(".vip", "big = {} for i = 1, 450 do big[i] = i end skynet.send('.vip', 'lua', 'spin')")
	type row struct {
		Name, Value string
		Expandable  bool
	}
	read := func(offset string, path ...string) (level struct {
		Children []row
		Total    int
	}) {
		status, body := node.fetch(http.MethodPost, "/api/state?"+url.Values{"service": {".vip"}, "path": path, "offset": {offset}}.Encode())
		require.Equal(t, http.StatusOK, status, body)
		require.NoError(t, json.Unmarshal([]byte(body), &level))
		return level
	}
	assert.Subset(t, read("").Children, []row{{"id", `"p77"`, false}, {"wallet", "{gold = 7, bag = {...}}", true}})
	assert.Equal(t, []row{{"[1]", `"rope"`, false}, {"[2]", `"lamp"`, false}}, read("", "wallet", "bag").Children)
	assert.Equal(t, []row{{"id", `"p77"`, false}}, read("", "CMD", "id").Children)
	last := read("400", "(globals)", "big")
	assert.Equal(t, 450, last.Total)
	assert.Len(t, last.Children, 50)
	_, body := node.fetch(http.MethodPost, "/api/state?service=.vip&path=wallet&path=gone")
	assert.Contains(t, body, "there is nothing at wallet > gone")
}

func TestEvalIsGuarded(t *testing.T) {
	t.Parallel()
	plain := startAgents(t, "")
	assert.Contains(t, plain.tryEval(".vip", "1").stderr, "start the node with --debug")
	guarded := startAgents(t, "admin_token = 'secret'", "--debug")
	for _, route := range []string{"/api/eval", "/api/state", "/api/debug"} {
		status, _ := plain.fetch(http.MethodPost, route+"?service=.vip")
		assert.Equal(t, http.StatusForbidden, status)
		status, _ = guarded.fetch(http.MethodPost, route+"?service=.vip")
		assert.Equal(t, http.StatusUnauthorized, status)
		status, _ = guarded.fetch(http.MethodPost, route+"?service=.vip", "Authorization", "Bearer secret", "Origin", "http://localhost:1")
		assert.Equal(t, http.StatusForbidden, status)
	}
	assert.Equal(t, "1", guarded.evaluated(".vip", "1"))
}
