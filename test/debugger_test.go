package test

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/google/go-dap"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAnEditorStepsThroughAScript(t *testing.T) {
	t.Parallel()
	e := openEditor(t, project(t, files{"main.lua": `local skynet = require "skynet"
local rate, big = 2, { string.byte(("x"):rep(450), 1, -1) }
local function scale(n, ...)
	local result = n * rate
	return result
end
local function relay(n) return scale(n) end
local a = scale(1, "extra")
skynet.sleep(1)
local b = relay(a)
local counter = coroutine.wrap(function()
	coroutine.yield(1)
end)
counter()
print("sum é", a + b, os.getenv "MODE", ...)
os.exit(3)
`}))
	e.begin("launch", fields{"program": "main.lua", "args": []string{"one"}, "env": fields{"MODE": "dev"}})
	placed := e.breakAt("main.lua", dap.SourceBreakpoint{Line: 3}, dap.SourceBreakpoint{Line: 99}, dap.SourceBreakpoint{Line: 9, Condition: "a =="})
	assert.Equal(t, 4, placed[0].Line, "a heading stands for the body")
	assert.Equal(t, []bool{true, false, false}, []bool{placed[0].Verified, placed[1].Verified, placed[2].Verified})
	e.ask("configurationDone", nil, nil)

	require.Equal(t, "breakpoint main.lua:4", e.stopped())
	assert.Equal(t, []string{"scale", "main chunk"}, []string{e.frames[0].Name, e.frames[1].Name})
	locals, values := e.open("Locals")
	assert.Equal(t, map[string]string{"n": "1", "...": `{"extra"}`}, values)
	_, values = e.open("Upvalues")
	assert.Equal(t, map[string]string{"rate": "2"}, values)
	_, values = e.open("File", "big", "(401 to 450)")
	assert.Len(t, values, 50)
	assert.Equal(t, `3, 450, "extra"`, e.evaluate(0, "n + rate, #big, ..."))
	assert.Equal(t, `"one"`, e.evaluate(1, "..."))
	assert.Contains(t, e.evaluate(0, "n.x"), "attempt to index a number value")
	assert.Contains(t, e.evaluate(0, "skynet.sleep(1)"), "cannot wait")
	assert.Equal(t, "10", e.evaluate(0, "scale(5)"), "the editor's own code passes breakpoints")
	e.ask("setVariable", fields{"variablesReference": locals, "name": "n", "value": "n + 4"}, nil)
	e.evaluate(0, "rate = 3")
	e.breakAt("main.lua")

	for _, step := range [][2]string{
		{"next", "5"}, {"stepOut", "9"}, {"next", "10"}, {"stepIn", "7"}, {"next", "11"}, {"next", "13"}, {"next", "11"},
		{"next", "14"}, {"stepIn", "12"}, {"next", "15"},
	} {
		assert.Equal(t, "step main.lua:"+step[1], e.step(step[0]), step)
	}
	assert.False(t, e.try("variables", fields{"variablesReference": locals}).Success, "that stop is over")
	assert.False(t, e.try("stepBack", nil).Success)
	e.resume()
	assert.Equal(t, 3, e.exitStatus())
	assert.Contains(t, e.output.String(), "sum é\t60\tdev\tone\n")
}

func TestABreakpointIsHitOnceEachTimeItsLineRuns(t *testing.T) {
	t.Parallel()
	e := openEditor(t, project(t, files{"main.lua": `local n = 0
while n < 3 do
	n = n + 1
	if n == 2 then
		tostring(n)
	end
end
for _, v in ipairs { 1, 2, 3, 4 } do
	math.max(v,
		tonumber "0")
	if v == 3 then
		break
	elseif v == 1 then
		local held = v
		n = function() return held end
	else
		n = 0
	end
end
local function f(x)
	if x then
		n = 1
	end
end
f(false)
`}))
	e.begin("launch", fields{"program": "main.lua"})
	var points []dap.SourceBreakpoint
	for line, message := range map[int]string{2: "w{n}", 5: "t{ {n} }", 9: "m{v}", 12: "b{v}", 15: "h{v}", 17: "e{v}", 22: "never"} {
		points = append(points, dap.SourceBreakpoint{Line: line, LogMessage: message})
	}
	e.breakAt("main.lua", points...)
	e.ask("configurationDone", nil, nil)
	assert.Zero(t, e.exitStatus())
	assert.Equal(t, strings.Fields("w0 w1 t{2} w2 w3 m1 h1 m2 e2 m3 b3"), lines(strings.ReplaceAll(e.output.String(), "[main] ", "")))
}

func TestAnEditorStopsAtErrors(t *testing.T) {
	t.Parallel()
	e := openEditor(t, project(t, files{"main.lua": `local function fail(why) local t = nil; return t[why] end
print(pcall(fail, "first"))
print(xpcall(error, function(e) return debug.getinfo(2, "S").what .. e.code end, { code = 7 }))
fail "last"
`}))
	e.begin("launch", fields{"program": "main.lua"}, "uncaught", "caught")
	e.ask("configurationDone", nil, nil)
	const text = "main.lua:1: attempt to index a nil value (local 't')"
	assert.Equal(t, "exception main.lua:1 "+text, e.stopped())
	assert.Equal(t, `"first"`, e.evaluate(0, "why"))
	assert.Equal(t, "exception main.lua:3 {code = 7}", e.step("continue"))
	assert.Equal(t, "exception main.lua:1 init service failed: "+text, e.step("continue"))
	assert.Equal(t, `"last"`, e.evaluate(0, "why"))
	e.resume()
	assert.Equal(t, 1, e.exitStatus())
	assert.Contains(t, e.output.String(), "false\t"+text+"\n")
	assert.Contains(t, e.output.String(), "false\tC7\n")

	assert.Contains(t, openEditor(t, e.folder).try("launch", fields{"program": "missing.lua"}).Message, "missing.lua: no such file")
}

func TestAnEditorLaunchesATest(t *testing.T) {
	t.Parallel()
	e := openEditor(t, project(t, files{"agent.lua": agentService, "agent_test.lua": `local skynet = require "skynet"
it("buys", function()
	local left = skynet.call(skynet.newservice("agent", "p1"), "lua", "buy", "rope", 2)
	assert(left == 4, "wrong change")
end)
`}))
	e.begin("launch", fields{"program": "agent_test.lua"}, "uncaught")
	e.breakAt("agent.lua", dap.SourceBreakpoint{Line: 13})
	e.ask("configurationDone", nil, nil)
	assert.Equal(t, "breakpoint agent.lua:13", e.stopped())
	assert.Regexp(t, "^exception agent_test.lua:4 .*wrong change", e.step("continue"))
	assert.Equal(t, "5", e.evaluate(0, "left"))
	e.resume()
	assert.Equal(t, 1, e.exitStatus())
	assert.Contains(t, e.output.String(), "0 passed, 1 failed")
}

func (n adminNode) buy(selector, item string) *process {
	return start(n.t, n.folder, "eval", "--admin", n.address, "main", "skynet.call('"+selector+"', 'lua', 'buy', '"+item+"', 1)")
}

func TestAnEditorAttachesToANode(t *testing.T) {
	t.Parallel()
	node := startAgents(t, "handler_limit = 1\nadmin_token = 'secret'", "--debug", "--thread", "1")
	e := openEditor(t, node.folder)
	e.begin("attach", fields{"admin": node.address})
	e.breakAt("agent.lua", dap.SourceBreakpoint{Line: 13, Condition: "id == 'p77' and item ~= 'pin'"})
	e.ask("configurationDone", nil, nil)
	assert.Equal(t, "6\n", node.buy(".vip", "pin").wait().stdout)

	buyer := node.buy(".vip", "rope")
	require.Equal(t, "breakpoint agent.lua:13", e.stopped())
	assert.Equal(t, "CMD.buy", e.frames[0].Name)
	var listed dap.ThreadsResponseBody
	e.ask("threads", nil, &listed)
	assert.Contains(t, listed.Threads, dap.Thread{Id: e.thread, Name: "agent p77 eu [.vip VIP] " + node.worker})
	assert.Equal(t, "6\n", node.buy(node.spinner, "rope").wait().stdout, "the others go on")
	assert.Contains(t, openEditor(t, node.folder).try("attach", fields{"admin": node.address}).Message, "another debugger")
	e.evaluate(0, "for i = 1, 1000 do end")
	time.Sleep(1100 * time.Millisecond)
	e.evaluate(0, "for i = 1, 1000 do end left = 40")
	e.resume()
	assert.Equal(t, "40\n", buyer.wait().stdout, "the handler limit leaves out the wait")

	files{"agent.lua": strings.Replace(agentService, "- price", "- 2 * price", 1)}.writeTo(t, node.folder)
	succeed(t, node.folder, "reload", "--admin", node.address, "agent")
	buyer = node.buy(".vip", "rope")
	require.Equal(t, "breakpoint agent.lua:13", e.stopped())
	require.NoError(t, e.cmd.Process.Kill())
	assert.Equal(t, "38\n", buyer.wait().stdout, "the service goes on without its editor")
	node.await(`(?s)debugger at \S+ attached.*set a breakpoint.*evaluated "for i.*debugger at \S+ left`)
}

func TestAStoppedServiceStillObeysTheOperator(t *testing.T) {
	t.Parallel()
	node := startAgents(t, "", "--debug")
	node.evaluated(".vip", "require('luanet').on_stop(function() skynet.error('saved', wallet.gold) end)")
	node.evaluated("agent p7", "skynet.send(skynet.self(), 'lua', 'spin')")
	e := openEditor(t, node.folder)
	e.folder = t.TempDir() // as on another machine
	e.begin("attach", fields{"admin": node.address, "service": "agent", "localRoot": e.folder})
	var listed dap.ThreadsResponseBody
	e.ask("threads", nil, &listed)
	require.Len(t, listed.Threads, 3)
	for _, route := range []string{"/api/interrupt", "/api/kill"} {
		e.ask("pause", fields{"threadId": listed.Threads[0].Id}, nil)
		if route == "/api/kill" {
			node.evaluated("main", "skynet.send(agents.p7, 'lua', 'spin')")
		}
		assert.Regexp(t, "^pause agent.lua:(17|21)", e.stopped())
		status, _ := node.fetch(http.MethodPost, route+"?address="+node.spinner)
		require.Equal(t, http.StatusOK, status)
		e.event("continued")
	}

	e.breakAt("agent.lua", dap.SourceBreakpoint{Line: 13})
	node.evaluated("main", "skynet.fork(pcall, skynet.call, '.vip', 'lua', 'buy', 'rope', 3)")
	assert.Equal(t, "breakpoint agent.lua:13", e.stopped())
	succeed(t, node.folder, "stop", "--admin", node.address)
	node.await("saved 4")
	e.event("terminated")
}

func TestAttachingIsGuarded(t *testing.T) {
	t.Parallel()
	plain, guarded := startAgents(t, ""), startAgents(t, "admin_token = 'secret'", "--debug")
	e := openEditor(t, t.TempDir())
	assert.Contains(t, e.try("attach", nil).Message, `set "admin"`)
	assert.Contains(t, e.try("attach", fields{"admin": plain.address}).Message, "--debug")
	assert.Contains(t, e.try("attach", fields{"admin": guarded.address}).Message, "token")
	assert.Contains(t, e.try("threads", nil).Message, "launch or attach")
}
