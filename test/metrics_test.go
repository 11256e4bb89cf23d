package test

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/google/pprof/profile"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// startWithAdmin returns once main.lua has printed "ready".
func startWithAdmin(t *testing.T, content files, flags ...string) adminNode {
	folder := project(t, content)
	node := start(t, folder, append(flags, "--admin", "127.0.0.1:0", "main.lua")...)
	node.await(`ready`)
	return adminNode{process: node, folder: folder, address: node.await(`admin at http://(\S+)`)[1]}
}

func (n adminNode) scrape() []string {
	status, text := n.fetch("GET", "/metrics")
	require.Equal(n.t, 200, status, text)
	return lines(text)
}

func TestServicesShareMetricsOfTheirOwn(t *testing.T) {
	t.Parallel()
	node := startWithAdmin(t, files{
		"shop.lua": `local sales = require("luanet.metrics").counter("sales_total", "Items sold.", { "item" })
			require("skynet").start(function() sales:add(2, "rope") end)`,
		"main.lua": `local skynet, metrics = require "skynet", require "luanet.metrics"
			skynet.start(function()
				skynet.newservice "shop"
				skynet.newservice "shop"
				metrics.counter("sales_total", "Other words.", { "item" }):add(0.5, 'a"b\n\xff')
				metrics.counter "unused_total"
				local online = metrics.gauge("online", "Players.", { "zone", "paid" })
				online:set(10, 7, true)
				online:add(-3, 7, true)
				local wait = metrics.histogram("wait_seconds", "Queueing.", nil, { 1, 5 })
				for _, seconds in ipairs { 0.5, 3, 9 } do wait:observe(seconds) end
				local logins = metrics.counter("logins_total", "", { "player" })
				logins:add(1, ("x"):rep(257))
				for i = 1, 1500 do logins:add(1, "p" .. i) end
				logins:add(1, "p1")
				print "ready"
			end)`})
	scraped := node.scrape()
	assert.Subset(t, scraped, []string{
		"# HELP sales_total Items sold.", `sales_total{item="rope"} 4`, `sales_total{item="a\"b\n` + "\ufffd" + `"} 0.5`, "unused_total 0",
		`online{paid="true",zone="7"} 7`, `wait_seconds_bucket{le="1"} 1`, `wait_seconds_bucket{le="5"} 2`, "wait_seconds_sum 12.5", "wait_seconds_count 3",
		`logins_total{player="p1"} 2`, `logins_total{player="(other)"} 502`,
	})
	assert.Equal(t, 1000, strings.Count(strings.Join(scraped, "\n"), "\nlogins_total{"))
	node.await("metric logins_total counts some label values as")
}

func TestMisusedMetricsRaise(t *testing.T) {
	t.Parallel()
	cases := [][2]string{
		{`m.counter "a b"`, "only letters"}, {`m.counter "luanet_services"`, "the node's own"},
		{`m.gauge("sales", "", { "item" })`, "already a counter with the labels {item}"}, {`m.counter "sales"`, "already a counter"},
		{`m.counter("a", "", { "x", "x" })`, "given twice"}, {`m.counter("a", "", { "__x" })`, "name of a label"},
		{`m.counter("a", "", { item = "rope" })`, "a list of at most 16"}, {`m.histogram("a", "", { "le" })`, "name of a label"},
		{`m.histogram("a", "", {}, { 2, 1 })`, "must rise"}, {`m.histogram("a", "", {}, { 0/0 })`, "finite"},
		{`m.counter "wait_count"`, "the histogram wait"}, {`m.gauge "b_sum" m.histogram "b"`, "b_sum too"},
		{`sales:add(-1, "rope")`, "only rises"}, {`sales:add(1)`, "each of the labels {item}, got 0"}, {`sales:add(1, nil)`, "string expected"},
		{`sales:add("rope")`, "number expected"}, {`sales:add(1/0, "rope")`, "finite"}, {`sales.add(wait, 1)`, "metrics.counter expected"},
		{`for i = 1, 1000 do m.gauge("g" .. i) end`, "at most 1000 metrics"},
	}
	source := `local m = require "luanet.metrics" local sales, wait = m.counter("sales", "", { "item" }), m.histogram "wait"`
	for _, misuse := range cases {
		source += "\nprint(pcall(function() " + misuse[0] + " end))"
	}
	printed := lines(succeed(t, project(t, files{"main.lua": source}), "main.lua").stdout)
	require.Len(t, printed, len(cases))
	for i, misuse := range cases {
		assert.Regexp(t, fmt.Sprintf("^false\tmain.lua:%d: .*%s", i+2, regexp.QuoteMeta(misuse[1])), printed[i])
	}
}

// Only lower bounds are asserted, which no slow machine can break.
func TestReplyTimeIncludesWaiting(t *testing.T) {
	t.Parallel()
	const service = `local skynet = require "skynet"
		local CMD = { echo = skynet.retpack, raise = error }
		function CMD.sleep() skynet.sleep(12) skynet.retpack() end
		function CMD.later() local respond = skynet.response() skynet.timeout(12, function() respond(true) end) end
		function CMD.grind() local began = skynet.hpc() repeat until skynet.hpc() - began > 3e8 end
		skynet.start(function() skynet.dispatch("lua", function(_, _, name) CMD[name]() end) end)`
	node := startWithAdmin(t, files{"sleeper.lua": service, "queued.lua": service, "hot.lua": service,
		"main.lua": `local skynet = require "skynet"
		skynet.start(function()
			local sleeper, queued, hot = skynet.newservice "sleeper", skynet.newservice "queued", skynet.newservice "hot"
			skynet.call(sleeper, "lua", "sleep")
			skynet.call(sleeper, "lua", "later")
			skynet.send(queued, "lua", "grind")
			pcall(skynet.call, queued, "lua", "raise")
			for _ = 1, 10000 do skynet.call(hot, "lua", "echo") end
			print "ready"
		end)`})
	assert.Subset(t, node.scrape(), []string{
		`luanet_reply_seconds_count{service="sleeper"} 2`, `luanet_reply_seconds_bucket{service="sleeper",le="0.1"} 0`,
		`luanet_reply_seconds_count{service="queued"} 1`, `luanet_reply_seconds_bucket{service="queued",le="0.01"} 0`,
	})
	assert.InDelta(t, 10000, node.metric("luanet_reply_seconds", "hot"), 500)
}

func TestAProfileFindsLongCallsThatNeverPoll(t *testing.T) {
	t.Parallel()
	const service = `local skynet, crypt = require "skynet", require "skynet.crypt"
		local big = ("x"):rep(8 << 20)
		local function work()
			local result = COSTLY
			for _ = 1, 1000 do result = #big end
		end
		skynet.start(function() require("luanet").every(1, work) end)`
	node := startWithAdmin(t, files{
		"hash.lua": strings.Replace(service, "COSTLY", "crypt.sha1(big)", 1), "join.lua": strings.Replace(service, "COSTLY", "big .. big .. big", 1),
		"main.lua": `local skynet = require "skynet" skynet.start(function() skynet.newservice "hash" skynet.newservice "join" print "ready" end)`,
	})
	_, data := node.fetch("GET", "/profile?seconds=1.5")
	parsed, err := profile.ParseData([]byte(data))
	require.NoError(t, err)
	byLine := map[string]int64{}
	for _, sample := range parsed.Sample {
		for _, location := range sample.Location {
			byLine[fmt.Sprint(location.Line[0].Function.Filename, ":", location.Line[0].Line)] += sample.Value[0]
		}
	}
	t.Log(byLine)
	assert.Greater(t, byLine["hash.lua:4"], byLine["hash.lua:5"])
	assert.Greater(t, byLine["join.lua:4"], byLine["join.lua:5"])
}
