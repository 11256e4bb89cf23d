package test

import (
	"encoding/json"
	"regexp"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var loggingProject = files{"agent.lua": agentService, "main.lua": `local skynet, luanet = require "skynet", require "luanet"
	skynet.start(function()
		local ring = {}
		ring.next = ring
		luanet.log.info("bought", luanet.fields { item = "rope", note = 'a "b"\nlevel=x', price = 3, bag = { 1, { k = 0.5 } }, level = 9 })
		luanet.log.warn("odd", ring, setmetatable({}, { __tostring = function() return "Axe" end }), nil)
		luanet.log.info(luanet.fields { ratio = 1 / 0, ring = ring, big = { string.byte(("x"):rep(102), 1, -1) } })
		skynet.error(ring)
		pcall(skynet.call, skynet.newservice("agent", "p77"), "lua", "buy", "axe", 99)
		luanet.stop()
	end)`}

func TestATextLogHasFieldsTablesAndWhoFailed(t *testing.T) {
	t.Parallel()
	folder := project(t, loggingProject)
	logged := lines(regexp.MustCompile(`(?m)^\[:\w{8}\] `).ReplaceAllString(succeed(t, folder, "main.lua").stderr, ""))
	assert.Equal(t, `bought item=rope note="a \"b\"\nlevel=x" price=3 bag={1, {k = 0.5}} level=9`, logged[0])
	assert.Equal(t, "warn: odd {next = <cycle>} Axe nil", logged[1])
	assert.Regexp(t, `^ratio=inf ring=\{next = <cycle>\} big=\{(120, ){100}\.\.\. 2 more\}$`, logged[2])
	assert.Regexp(t, `^table: 0x`, logged[3])
	assert.Equal(t, "error: agent.lua:11: too dear: axe (in agent p77 [.vip VIP])", logged[4])
	assert.Regexp(t, `^\d\d/\d\d/\d\d \d\d:\d\d:\d\d\.\d\d \[:\w{8}\] bought`, succeed(t, folder, "--log-time", "main.lua").stderr)
}

func TestAJSONLogHasFieldsAndWhoFailed(t *testing.T) {
	t.Parallel()
	var logged []fields
	for _, line := range lines(succeed(t, project(t, loggingProject), "--log-format", "json", "main.lua").stderr) {
		var entry fields
		require.NoError(t, json.Unmarshal([]byte(line), &entry), line)
		logged = append(logged, entry)
	}
	assert.Subset(t, logged[0], fields{
		"msg": "bought", "level": "INFO", "item": "rope", "note": "a \"b\"\nlevel=x", "price": 3.0, "bag": []any{1.0, fields{"k": 0.5}}, "fields.level": 9.0,
	})
	assert.Subset(t, logged[2], fields{"ratio": "inf", "ring": fields{"next": "<cycle>"}})
	assert.Equal(t, "... 2 more", logged[2]["big"].([]any)[100])
	assert.Subset(t, logged[4], fields{"level": "ERROR", "service": "agent", "args": []any{"p77"}, "names": []any{".vip", "VIP"}})
}
