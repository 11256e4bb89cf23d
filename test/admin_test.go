package test

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/pprof/profile"
	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// hostileName is a service name that must stay text.
const hostileName = `<img%src="x"\onerror=alert(1)>`

var adminProject = files{
	"worker.lua": commandService, "store.lua": commandService, hostileName + ".lua": commandService,
	"main.lua": `local skynet = require "skynet.manager"
		skynet.start(function()
			local workers = { skynet.newservice "worker", skynet.newservice "worker" }
			skynet.name(".spinner", workers[2])
			pcall(skynet.call, skynet.newservice([[` + hostileName + `]]), "lua", "<script>")
			pcall(skynet.call, workers[1], "lua", "raise")
			skynet.fork(pcall, skynet.call, workers[1], "lua", "ask", "store", "hang")
			require("luanet").every(1, function() pcall(skynet.call, workers[1], "lua", "ask", "store", "echo") end)
			if skynet.getenv "console" then skynet.newservice("debug_console", 0) end
			print("ready", skynet.address(workers[1]), skynet.address(workers[2]))
		end)`,
}

type adminNode struct {
	*process
	folder, address, worker, spinner string
}

func startAdmin(t *testing.T, settings string) adminNode {
	folder := project(t, adminProject)
	files{"luanet.toml": settings}.writeTo(t, folder)
	node := start(t, folder, "--admin", "127.0.0.1:0", "main.lua")
	ready := node.await(`ready\t(\S+)\t(\S+)`)
	return adminNode{node, folder, node.await(`admin at http://(\S+)`)[1], ready[1], ready[2]}
}

// fetch takes headers as names and values in turn.
func (n adminNode) fetch(method, path string, headers ...string) (status int, body string) {
	request, err := http.NewRequest(method, "http://"+n.address+path, nil)
	require.NoError(n.t, err)
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	if host := request.Header.Get("Host"); host != "" {
		request.Host = host
	}
	response, err := http.DefaultClient.Do(request)
	require.NoError(n.t, err)
	defer func() { _ = response.Body.Close() }()
	data, err := io.ReadAll(response.Body)
	require.NoError(n.t, err)
	return response.StatusCode, string(data)
}

func (n adminNode) metric(name, service string) float64 {
	_, text := n.fetch("GET", "/metrics")
	parser := expfmt.NewTextParser(model.UTF8Validation)
	families, err := parser.TextToMetricFamilies(strings.NewReader(text))
	require.NoError(n.t, err)
	for _, metric := range families[name].GetMetric() {
		if service == "" || metric.GetLabel()[0].GetValue() == service {
			return metric.GetCounter().GetValue() + metric.GetGauge().GetValue() + float64(metric.GetHistogram().GetSampleCount())
		}
	}
	require.FailNow(n.t, "no such metric", "%s %s", name, service)
	return 0
}

func TestMetricsAreByNameAndNeverFall(t *testing.T) {
	t.Parallel()
	node := startAdmin(t, "thread = 5")
	assert.Equal(t, 2.0, node.metric("luanet_services", "worker"))
	assert.Equal(t, 1.0, node.metric("luanet_errors_total", hostileName))
	assert.GreaterOrEqual(t, node.metric("luanet_workers", ""), 5.0)
	for _, name := range []string{"handler_seconds_total", "memory_bytes", "waiting_tasks"} {
		assert.Positive(t, node.metric("luanet_"+name, "main"), name)
	}
	for _, name := range []string{"mailbox_length", "sockets", "cluster_links", "reloads_total"} {
		assert.Zero(t, node.metric("luanet_"+name, ""), name)
	}
	before := node.metric("luanet_messages_total", "worker")
	node.fetch("POST", "/api/kill?address="+node.worker)
	for node.metric("luanet_services", "worker") == 2 {
		require.GreaterOrEqual(t, node.metric("luanet_messages_total", "worker"), before)
	}
	assert.GreaterOrEqual(t, node.metric("luanet_messages_total", "worker"), before)
	status, body := node.fetch("GET", "/healthz")
	assert.Equal(t, "200 ok\n", fmt.Sprint(status, " ", body))
}

func TestWhoGetsIntoTheAdminPort(t *testing.T) {
	t.Parallel()
	open, locked := startAdmin(t, ""), startAdmin(t, "admin_token = 'secret'")
	for _, want := range []struct {
		node    adminNode
		headers []string
		status  int
	}{
		{open, nil, 200}, {open, []string{"Host", "localhost:1", "Origin", "http://localhost:1"}, 200},
		{open, []string{"Host", "rebound.example"}, 403}, {open, []string{"Origin", "http://127.0.0.1:1"}, 403},
		{open, []string{"Origin", "null"}, 403}, {open, []string{"Sec-Fetch-Site", "same-site"}, 403},
		{locked, nil, 401}, {locked, []string{"Authorization", "Bearer wrong"}, 401},
		{locked, []string{"Authorization", "Bearer secret", "Host", "node.example"}, 200},
		{locked, []string{"Authorization", "Basic OnNlY3JldA=="}, 200},
		{locked, []string{"Authorization", "Bearer secret", "Origin", "http://other.example"}, 403},
	} {
		read, _ := want.node.fetch("GET", "/api/overview", want.headers...)
		acted, _ := want.node.fetch("POST", "/api/interrupt?address=.spinner", want.headers...)
		assert.Equal(t, []int{want.status, want.status}, []int{read, acted}, want.headers)
	}
	status, _ := open.fetch("GET", "/api/stop")
	assert.Equal(t, http.StatusNotFound, status)

	// The refusal comes before any socket is bound.
	refused := run(t, open.folder, "--admin", ":0", "main.lua")
	assert.Equal(t, 1, refused.status)
	assert.Contains(t, refused.stderr, "needs a token")
}

func TestShellCommandsActOnANode(t *testing.T) {
	t.Parallel()
	node := startAdmin(t, "admin_token = 'secret'")
	ask := func(args ...string) result { return run(t, node.folder, append(args, "--admin", node.address)...) }
	assert.Regexp(t, node.worker+` +worker +\d+`, ask("ps").stdout)
	assert.Contains(t, run(t, t.TempDir(), "ps", "--admin", node.address).stderr, "token")

	files{"worker.lua": strings.Replace(commandService, "boom", "bang", 1)}.writeTo(t, node.folder)
	assert.Contains(t, ask("reload", "worker", "--dry-run").stdout, "2 services would take the change")
	assert.Contains(t, ask("reload", "worker").stdout, "changed: worker.lua:4: function CMD.raise")
	files{"worker.lua": "local = 1"}.writeTo(t, node.folder)
	for name, text := range map[string]string{"worker": "worker.lua:1:", "absent": "no service or module"} {
		got := ask("reload", name)
		assert.Equal(t, 1, got.status)
		assert.Contains(t, got.stderr, text)
	}

	node.fetch("POST", "/api/kill?address="+node.worker, "Authorization", "Bearer secret")
	node.fetch("POST", "/api/kill?address=.spinner", "Authorization", "Bearer secret")
	assert.Equal(t, result{0, "the node has stopped\n", ""}, ask("stop"))
	assert.Zero(t, node.wait().status)
	assert.Equal(t, 1, ask("ps").status)
}

func TestTheConsoleAnswersForAStuckServiceAndRefusesPages(t *testing.T) {
	t.Parallel()
	node := startAdmin(t, "[env]\nconsole = true")
	dial := func() (net.Conn, func(string) string) {
		conn, err := net.Dial("tcp", node.await(`debug console at (\S+)`)[1])
		require.NoError(t, err)
		t.Cleanup(func() { _ = conn.Close() })
		reader := bufio.NewReader(conn)
		return conn, func(line string) (answer string) {
			_, err := io.WriteString(conn, line+"\r\n")
			for err == nil && !strings.Contains(answer, "<CMD ") {
				line, err = reader.ReadString('\n')
				answer += line
			}
			return answer
		}
	}
	_, command := dial()
	spinning, _ := dial()
	_, err := io.WriteString(spinning, "call .spinner 'spin'\n")
	require.NoError(t, err)
	for !strings.Contains(command("task .spinner"), "worker.lua:7") {
		require.Contains(t, command("list"), node.spinner)
	}
	assert.Regexp(t, node.spinner+`\tcpu:\S+\tmessage:\d+\tmqlen:\d+\ttask:0`, command("stat"))
	assert.Equal(t, "Interrupted\n<CMD OK>\n", command("interrupt .spinner"))
	assert.Contains(t, command("reload worker"), "reload worker.lua: nothing changed")
	assert.Contains(t, command("debug .spinner\r\n40 + 2\r\ncont"), "42\n")

	for _, request := range []string{
		"GET /kill/.spinner HTTP/1.1\r\nHost: rebound.example\r\n",
		"GET /kill/.spinner HTTP/1.1\r\nHost: 127.0.0.1\r\nSec-Fetch-Site: cross-site\r\n",
		"GET /kill/.spinner HTTP/1.1\r\nHost: 127.0.0.1\r\nUser-Agent: Mozilla/5.0\r\n",
		"POST / HTTP/1.1\r\nHost: 127.0.0.1\r\nOrigin: http://other.example\r\nContent-Length: 15\r\n\r\nkill .spinner",
		"PUT / HTTP/1.1\r\nHost: 127.0.0.1\r\nContent-Length: 15\r\n\r\nkill .spinner",
	} {
		_, send := dial()
		assert.Contains(t, send(request), "Refused", request)
	}
	assert.Contains(t, command("ping .spinner"), "<CMD OK>")
}

func TestTheConsoleServiceLaunchesFromStandardInput(t *testing.T) {
	t.Parallel()
	cmd := exec.Command(binary, "main.lua")
	cmd.Dir = project(t, files{
		"main.lua":  `local skynet = require "skynet" skynet.start(function() skynet.newservice "console" end)`,
		"hello.lua": `print("hello", ...) os.exit(0)`,
	})
	cmd.Stdin = strings.NewReader("absent\n\nhello a b\r\n")
	assert.Equal(t, "hello\ta\tb\n", startCommand(t, cmd).wait().stdout)
}

func TestAProfilePutsTheHotLineOnTop(t *testing.T) {
	t.Parallel()
	folder := project(t, files{"worker.lua": commandService, "hot.lua": `local skynet = require "skynet"
		local CMD = {}
		function CMD.grind()
			local sum = 0
			for i = 1, 500000 do sum = sum + i * i / 3 end
		end
		skynet.start(function() skynet.dispatch("lua", function(_, _, name) skynet.retpack(CMD[name]()) end) end)`,
		"main.lua": `local skynet = require "skynet"
		local services = { skynet.newservice "hot" }
		for i = 2, 100 do services[i] = skynet.newservice "worker" end
		skynet.start(function()
			skynet.fork(function()
				for round = 1, math.huge do
					for i, service in ipairs(services) do skynet.call(service, "lua", i == 1 and "grind" or "echo") end
					print("round", round)
				end
			end)
		end)`})
	node := adminNode{process: start(t, folder, "--admin", "127.0.0.1:0", "--profile", "run.pprof", "main.lua")}
	node.address = node.await(`admin at http://(\S+)`)[1]
	node.await(`round\t3`)
	_, live := node.fetch("GET", "/profile?seconds=1")
	node.fetch("POST", "/api/stop")
	node.wait()
	whole, err := os.ReadFile(filepath.Join(folder, "run.pprof"))
	require.NoError(t, err)
	for _, data := range []string{live, string(whole)} {
		parsed, err := profile.ParseData([]byte(data))
		require.NoError(t, err)
		byLine, top := map[string]int64{}, ""
		for _, sample := range parsed.Sample {
			line := sample.Location[0].Line[0]
			key := fmt.Sprint(sample.Label["service"], " ", line.Function.Name, " ", line.Function.Filename, ":", line.Line)
			if byLine[key] += sample.Value[0]; byLine[key] > byLine[top] {
				top = key
			}
		}
		assert.Equal(t, "[hot] CMD.grind hot.lua:5", top)
	}
}
