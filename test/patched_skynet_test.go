package test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestPassingOverSkynetsTreeIsLoggedOnce(t *testing.T) {
	t.Parallel()
	const body = `require "http.httpd" skynet.newservice "gate" skynet.newservice "gate"`
	got := succeed(t, skynetProject(t, "", body, skynetTree()), "etc/config").stdout
	assert.Equal(t, 1, strings.Count(got, "in place of"), got)
	assert.Regexp(t, `in place of those in \S+/skynet \(bootstrap.lua, gate.lua, launcher.lua, .*copy it to a folder of your own`, got)
	assert.NotContains(t, succeed(t, skynetProject(t, "", body), "etc/config").stdout, "in place of")
}

func TestACopyThatCannotRunIsPassedOverWithTheReason(t *testing.T) {
	t.Parallel()
	const ran = "\nerror 'the copy ran'"
	got := succeed(t, skynetProject(t, "", `
		print("table", require("skynet.sharetable").query ~= nil)
		print("service", require("skynet.service").new("idle", function() end) > 0)
		print("part", select(2, pcall(require, "skynet.sharedata.corelib")))
		print("own", (require "skynet.multicast"))`, files{
		"lualib/skynet.lua":                   "local session_id_coroutine" + ran,
		"lualib/skynet/sharetable.lua":        "-- core.matrix" + ran,
		"lualib/skynet/sharedata/corelib.lua": "-- core.isdirty" + ran,
		"lualib/skynet/service.lua":           "local get_provider" + ran,
		"service/clusteragent.lua":            "-- skynet.cluster.core" + ran,
		"lualib/skynet/multicast.lua":         `return "of the project's own making"`,
	}), "etc/config").stdout
	assert.Contains(t, got, "table\ttrue\n")
	assert.Contains(t, got, "service\ttrue\n")
	assert.Contains(t, got, "own\tof the project's own making\n")
	assert.Regexp(t, `(?s)part\tmodule .* not found:.*corelib.lua is not used: it needs a C module`, got)
	for _, line := range []string{
		"lualib/skynet.lua is not used: luanet dispatches messages and runs tasks in Go; the built-in file runs in its place",
		"sharetable.lua is not used: it needs a C module",
		"service.lua is not used: copy skynet/service.lua, service_provider.lua and service_cell.lua together",
		"clusteragent.lua is not used: luanet links nodes in Go",
	} {
		assert.Equal(t, 1, strings.Count(got, line), "%s in\n%s", line, got)
	}
}

func TestCopiesThatGoTogetherRunTogether(t *testing.T) {
	t.Parallel()
	got := succeed(t, skynetProject(t, "", `print((require "skynet.service"))`, files{
		"lualib/skynet/service.lua":    `return "get_provider of the copy"`,
		"service/service_provider.lua": "-- provider.test",
		"service/service_cell.lua":     "-- init.init",
	}), "etc/config").stdout
	assert.Contains(t, got, "get_provider of the copy\n")
	assert.NotContains(t, got, "is not used")
}

func TestBuiltInCodeDoesNotLeanOnACopy(t *testing.T) {
	t.Parallel()
	got := succeed(t, skynetProject(t, `preload = "./wrap.lua"`, `
		print("mine", require("http.internal").chunksize, skynet.kill())
		print("built in", (require("http.httpd").read_request(function() return "GET / HTTP/1.0\r\n\r\n" end)))
		skynet.launch "snlua cdummy"
		print("still mine", skynet.kill(), require("skynet.cluster").daemon > 0)`, files{
		"wrap.lua":                  `local plain = require function require(name) local module = plain(name) return module end`,
		"lualib/http/internal.lua":  `return { chunksize = 7 }`,
		"lualib/skynet/cluster.lua": `return { daemon = require("skynet").uniqueservice "clusterd" }`,
		"lualib/skynet/manager.lua": `
			local skynet, command = require "skynet", require("skynet.core").command
			function skynet.launch(...) return tonumber(command("LAUNCH", table.concat({ ... }, " ")):sub(2), 16) end
			function skynet.name(name, handle) if name:find "^%." then command("NAME", name .. " " .. skynet.address(handle)) end end
			function skynet.register(name) command("REG", name) end
			function skynet.abort() command "ABORT" end
			function skynet.kill() return "patched" end
			return skynet`,
	}), "etc/config").stdout
	assert.Contains(t, got, "mine\t7\tpatched\n")
	assert.Contains(t, got, "built in\t200\n")
	assert.Contains(t, got, "still mine\tpatched\ttrue\n")
	assert.Contains(t, got, "internal.lua serves only your own files: luanet's http.httpd, http.httpc, http.websocket will not use it")
}

func TestHTTPNeedsNoMoreOfItsHelpersThanSkynetsHave(t *testing.T) {
	t.Parallel()
	server, credentials := startGoServer(t, true, serveSamples)
	credentials["luanet.toml"] += "preload = 'strip.lua'"
	credentials["strip.lua"] = `
		if ... ~= "client" then return end
		local socket, helper, tls = require "skynet.socket", require "http.sockethelper", require "http.tlshelper"
		local connect, opened = socket._connect, socket._opened
		function socket.open(...)
			local id = connect(...)
			return opened(id) and id
		end
		socket._connect, socket._opened, socket._expect, socket._failure, socket._unread = nil
		helper.deadline, tls.client_context, tls.server_context = nil`
	assert.Equal(t, []string{"200\t012", "200\t012"}, runClient(t, credentials, `
		print(httpc.get(args[1], "/until-closed"))
		httpc.timeout = 6000
		print(httpc.get(args[1], "/stream"))`, server.URL))
}

func TestABootstrapMadeForSkynetRuns(t *testing.T) {
	t.Parallel()
	got := succeed(t, skynetProject(t, "", `print("standalone", skynet.getenv "standalone")`, files{"service/bootstrap.lua": `
		local skynet = require "skynet.manager"
		skynet.start(function()
			skynet.setenv("standalone", "set by the project")
			skynet.name(".launcher", skynet.launch "snlua launcher")
			skynet.newservice "cmaster"
			skynet.newservice "cslave"
			require("ltls.init.c").constructor()
			skynet.newservice "main"
		end)`,
	}), "etc/config").stdout
	assert.Contains(t, got, "standalone\tset by the project\n")
}

func TestAProjectsOwnLoader(t *testing.T) {
	t.Parallel()
	const search = `
		local words = {}
		for word in (...):gmatch "%S+" do words[#words + 1] = word end
		package.path, LOADED = LUA_PATH, "as " .. words[1]
		for template in LUA_SERVICE:gmatch "[^;]+" do
			local main = open((template:gsub("?", words[1])))
			if main then return main(table.unpack(words, 2)) end
		end
		error "the loader found nothing"`
	for name, test := range map[string]struct{ loader, want string }{
		"through loadfile": {"local open = loadfile" + search, "as main\tas service_cell\tas echo\tone\n"},
		"reading files itself": {
			`local function open(path) local file = io.open(path) return file and load(file:read "a") end` + search,
			"as main\tas service_cell\tas echo\tone\n",
		},
		"handing over": {
			`LOADED = "first" assert(loadfile "./skynet/lualib/loader.lua")((...):gsub("one", "changed"), nil)`,
			"first\tfirst\tfirst\tchanged\n",
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			got := succeed(t, skynetProject(t, `lualoader = "./lualib/loader.lua"`, `
				local cell = require("skynet.service").new("cell", function()
					require("skynet").dispatch("lua", function() require("skynet").retpack(LOADED) end)
				end)
				print(LOADED, skynet.call(cell, "lua"), skynet.call(skynet.newservice("echo", "one"), "lua"))`, skynetTree(), files{
				"lualib/loader.lua": test.loader,
				"service/echo.lua": `local skynet, word = require "skynet", ...
					skynet.start(function() skynet.dispatch("lua", function() skynet.retpack(LOADED, word) end) end)`,
			}), "etc/config")
			assert.Contains(t, got.stdout, test.want)
		})
	}
}

func TestALoadersFaultsAreNamed(t *testing.T) {
	t.Parallel()
	got := run(t, skynetProject(t, `lualoader = "./own.lua"`, "", files{"own.lua": `error "no key"`}), "etc/config")
	assert.Equal(t, 1, got.status)
	assert.Contains(t, got.stderr, "own.lua:1: no key")
	log := succeed(t, skynetProject(t, `lualoader = "./absent.lua"`, ""), "etc/config").stdout
	assert.Equal(t, 1, strings.Count(log, "lualoader is ignored: stat ./absent.lua"), log)
}

func TestReloadReachesAServiceThatALoaderStarted(t *testing.T) {
	t.Parallel()
	const echo = `local skynet = require "skynet"
local function word() return "old" end
skynet.start(function() skynet.dispatch("lua", function() skynet.retpack(word()) end) end)`
	got := succeed(t, skynetProject(t, `lualoader = "./own.lua"`, `
		local echo, source = skynet.newservice "echo", io.open("service/echo.lua"):read "a"
		io.open("service/echo.lua", "w"):write((source:gsub("old", "new"))):close()
		require("luanet").reload "echo"
		print("it says", skynet.call(echo, "lua"))`, files{
		"service/echo.lua": echo,
		"own.lua":          `assert(loadfile(LUA_SERVICE:find "?" and "./service/" .. ... .. ".lua" or LUA_SERVICE))()`,
	}), "etc/config").stdout
	assert.Contains(t, got, "it says\tnew\n")
}
