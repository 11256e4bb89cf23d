package test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// skynetPaths is how projects point into their copy of skynet, with that copy first.
const skynetPaths = `
root = "./"
luaservice = root .. "skynet/service/?.lua;" .. root .. "service/?.lua;" .. root .. "service/?/main.lua"
lualoader = root .. "skynet/lualib/loader.lua"
lua_path = root .. "skynet/lualib/?.lua;" .. root .. "skynet/lualib/compat10/?.lua;" .. root .. "lualib/?.lua"
lua_cpath = root .. "skynet/luaclib/?.so;" .. root .. "luaclib/?.so"
cpath = root .. "skynet/cservice/?.so"
`

// skynetTree has copies of built-in files, which must not run, and a module that luanet lacks.
func skynetTree() files {
	tree := files{"skynet/lualib/extra.lua": `return "from the tree"`}
	for _, name := range []string{
		"lualib/loader", "lualib/skynet", "lualib/skynet/socket", "lualib/compat10/socket", "lualib/http/httpd",
		"service/bootstrap", "service/launcher", "service/gate",
	} {
		tree["skynet/"+name+".lua"] = `error "skynet's own copy ran"`
	}
	return tree
}

// skynetProject has a config with those settings, and a main service that runs body and then ends the node.
func skynetProject(t *testing.T, settings, body string, others ...files) string {
	t.Helper()
	folder := project(t, files{
		"etc/paths":        skynetPaths,
		"etc/config":       "include 'paths'\nthread = 2\nharbor = 0\n" + settings,
		"service/main.lua": "local skynet = require 'skynet.manager'\nskynet.start(function()\n" + body + "\nskynet.abort() end)",
	})
	for _, more := range others {
		more.writeTo(t, folder)
	}
	return folder
}

func TestSkynetConfigIsALuaProgram(t *testing.T) {
	t.Parallel()
	cmd := exec.Command(binary, "etc/config")
	cmd.Env = append(os.Environ(), "GAME_ZONE=7")
	cmd.Dir = skynetProject(t, "include 'zones/common'\r\nif zone > 5 then tier = 'high' end\r\nlog_level = 3\r\nlogger = nil\r\n", `
		for _, key in ipairs { "zone", "tier", "name", "debug", "rate", "log_level", "thread", "absent" } do print(skynet.getenv(key)) end
		print(PRELOADED)
		skynet.error "to the log"`, files{
		"etc/zones/common":   "\xef\xbb\xbf-- \xc7\xf8\xb7\xfe\r\nzone = $GAME_ZONE\r\ninclude 'names'\r\npreload = './lualib/preload.lua'",
		"etc/zones/names":    `name = "zone $GAME_ZONE" debug = false rate = 1.5`,
		"lualib/preload.lua": "PRELOADED = ...",
	})
	got := startCommand(t, cmd).wait()
	assert.Contains(t, got.stdout, "7\nhigh\nzone 7\nfalse\n1.5\n3\n2\nnil\n")
	assert.NotContains(t, got.stdout, "nil\nnil\n", "preload runs first")
	assert.Regexp(t, `\[:0000000\w\].* to the log`, got.stdout)
	assert.Equal(t, result{stdout: got.stdout}, got)
}

func TestSkynetConfigFaultsNameTheirPlace(t *testing.T) {
	t.Parallel()
	for settings, message := range map[string]string{
		`zone = "$LUANET_UNSET_NAME"`: `etc/config:4: .*LUANET_UNSET_NAME is not set`,
		`include "absent"`:            `etc/absent: no such file`,
		`include "config"`:            `include nests deeper than 32`,
		`zone = = 1`:                  `etc/config:4: `,
		`zones = { 1 }`:               `zones must be a string, a number or a boolean`,
		`thread = "many"`:             `etc/config: thread: `,
		`start = "absent"`:            `service 'absent' not found:\s+no file './skynet/service/absent.lua'`,
	} {
		got := run(t, skynetProject(t, settings, ""), "etc/config")
		assert.Equal(t, 1, got.status, settings)
		assert.Regexp(t, message, got.stderr, settings)
	}
}

func TestBuiltInFilesWinOverSkynetsTree(t *testing.T) {
	t.Parallel()
	const body = `
		require "http.httpd"
		for _, name in ipairs { "socket", "socketdriver", "socketchannel", "netpack", "crypt", "dns", "cluster", "datacenter", "snax",
			"multicast", "sharedata", "sharemap", "stm", "profile", "memory" } do
			assert(require(name) == require("skynet." .. name), name)
		end
		for _, name in ipairs { "redis", "mysql", "mongo" } do assert(require(name) == require("skynet.db." .. name), name) end
		print("gate", (skynet.call(skynet.newservice "gate", "lua", "open", { address = "127.0.0.1", port = 0 })))
		print("extra", (select(2, pcall(require, "extra"))))`
	ownGate := files{"service/gate/main.lua": `
		local skynet = require "skynet"
		skynet.start(function() skynet.dispatch("lua", function() skynet.retpack((require "beside")) end) end)`,
		"service/gate/beside.lua": `return "of the project"`}

	got := succeed(t, skynetProject(t, "", body, skynetTree()), "etc/config").stdout
	assert.Contains(t, got, "gate\t127.0.0.1\n")
	assert.Contains(t, got, "extra\tfrom the tree\n")
	assert.Contains(t, succeed(t, skynetProject(t, "", body), "etc/config").stdout, "gate\t127.0.0.1\n", "without the tree")
	assert.Contains(t, succeed(t, skynetProject(t, "", body, skynetTree(), ownGate), "etc/config").stdout, "gate\tof the project\n")
}

func TestOneHarborWithStandaloneIsASingleNode(t *testing.T) {
	t.Parallel()
	got := succeed(t, skynetProject(t, `harbor = 1 daemon = "./skynet.pid"
		address = "127.0.0.1:2526" master = "127.0.0.1:2013" standalone = "127.0.0.1:2013"`, `
		skynet.register "WORLD"
		require("skynet.datacenter").set("key", "kept")
		print("harbor", skynet.self() >> 24, require("skynet.harbor").queryname "WORLD" == skynet.self(),
			require("skynet.datacenter").get "key", #require("skynet.socket").netstat())`), "etc/config").stdout
	assert.Contains(t, got, "harbor\t1\ttrue\tkept\t0\n")
	assert.Equal(t, 1, strings.Count(got, "the setting daemon is ignored"), got)
}

func TestCModuleIsNamedWithWhatToDo(t *testing.T) {
	t.Parallel()
	got := run(t, skynetProject(t, "", `require "cjson" require "aoi.core"`, files{"luaclib/cjson.so": "", "luaclib/aoi.so": ""}), "etc/config")
	assert.Equal(t, 1, got.status)
	assert.Regexp(t, `(?s)aoi.core.*luaclib/aoi.so.*(Lua|Go)`, got.stderr)
}

func TestSkynetLoggerAndBootstrapSettings(t *testing.T) {
	t.Parallel()
	folder := skynetProject(t, `logger = "game.log"`, `skynet.error "to the file"`)
	assert.Empty(t, succeed(t, folder, "etc/config").stdout)
	text, err := os.ReadFile(filepath.Join(folder, "game.log"))
	require.NoError(t, err)
	assert.Contains(t, string(text), "to the file")

	folder = skynetProject(t, `logservice = "snlua" logger = "userlog" bootstrap = "snlua boot early"`, "", files{
		"service/boot.lua": `local skynet, word = require "skynet", ... skynet.start(function() skynet.error("boot", word) end)`,
		"service/userlog.lua": `
			local skynet = require "skynet.manager"
			skynet.register_protocol { name = "text", id = skynet.PTYPE_TEXT, unpack = skynet.tostring, dispatch = function(_, _, line)
				print("own log: " .. line)
				if line:find "^boot" then skynet.abort() end
			end }
			skynet.start(function() end)`,
	})
	assert.Contains(t, succeed(t, folder, "etc/config").stdout, "own log: boot early\n")
}

func TestConfigNamedLikeAScript(t *testing.T) {
	t.Parallel()
	folder := skynetProject(t, "", `print "started"`, files{"config.lua": "-- require nothing\ninclude 'etc/config'\n"})
	assert.Contains(t, succeed(t, folder, "config.lua").stdout, "started\n")
}
