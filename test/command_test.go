package test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const idleService = `require("skynet").start(function() end)`

func TestAPlainProgramCallsServicesAndEnds(t *testing.T) {
	t.Parallel()
	folder := project(t, files{
		"app/my main.lua": `local skynet = require "skynet"
			skynet.error "to the log"
			print(skynet.call(skynet.newservice "worker", "lua", "echo", require "a.b", (require "c")), select("#", ...), ...)`,
		"app/service/worker/init.lua": commandService, "app/lualib/a/b.lua": "return 1", "app/c/init.lua": "return 2",
	})
	got := succeed(t, folder, "app/my main.lua", "one two", "--thread")
	assert.Equal(t, "1\t2\tone two\t--thread\n", got.stdout)
	assert.Regexp(t, `^\[:\w{8}\] to the log\n$`, got.stderr)
}

func TestRequireLooksAnewWhereCodeIsNotCached(t *testing.T) {
	t.Parallel()
	const check = `local function again() package.loaded.m = nil return (require "m") end
		local before = again() assert(os.rename("m.lua", "away")) print(before, again())
		assert(os.rename("away", "m.lua")) print(again())`
	for _, main := range []string{check, `require "skynet".newservice "uncached"`} {
		folder := project(t, files{
			"main.lua": main, "m.lua": `return "first"`, "lualib/m.lua": `return "second"`,
			"uncached.lua": `require "skynet".start(function() require "skynet.codecache".mode "OFF" ` + check + ` end)`,
		})
		assert.Equal(t, "first\tsecond\nfirst\n", succeed(t, folder, "main.lua").stdout)
	}
}

func TestAScriptRunsWithAnyLineEnding(t *testing.T) {
	t.Parallel()
	for _, ending := range []string{"\n", "\r\n", "\r"} {
		folder := project(t, files{
			"main.lua":   strings.Join([]string{"#!/usr/bin/env luanet", "-- note", `print(debug.getinfo(1, "l").currentline)`}, ending),
			"config.lua": strings.Join([]string{"-- note", `luaservice = "?.lua"`, `logger = "log"`}, ending),
		})
		assert.Equal(t, "3\n", succeed(t, folder, "main.lua").stdout)
		assert.Equal(t, "3\n", succeed(t, folder, "config.lua").stdout)
	}
}

func TestHowANodeEnds(t *testing.T) {
	t.Parallel()
	for name, want := range map[string]struct {
		script string
		status int
		text   string
	}{
		"its last service exits": {`skynet.start(function()
			local last = skynet.newservice "idle"
			skynet.timeout(5, function() skynet.error "late" skynet.kill(last) skynet.exit() end) end)`, 0, "late"},
		"abort flushes the log": {`skynet.start(function() for i = 1, 50000 do skynet.error("line", i) end skynet.abort() end)`, 0, "line 50000"},
		"abort ends a loop":     {`skynet.start(function() skynet.error "in" skynet.abort() while true do end end)`, 0, "in"},
		"os.exit":               {`skynet.error "bye" os.exit(7)`, 7, "bye"},
		"stop with a status":    {`skynet.start(function() require("luanet").stop(3) skynet.error "went on" end)`, 3, "went on"},
		"the chunk raises":      {"\nlocal function deep() error 'boom' end deep()", 1, "main.lua:2: boom\nstack traceback:"},
		"start raises":          {`skynet.start(function() skynet.newservice "nowhere" end)`, 1, "no file 'service/nowhere.lua'"},
		"a syntax error":        {"\nlocal = 1", 1, "main.lua:2:"},
	} {
		got := run(t, project(t, files{"main.lua": `local skynet = require "skynet.manager" ` + want.script, "idle.lua": idleService}), "main.lua")
		assert.Equal(t, want.status, got.status, name)
		assert.Contains(t, got.stderr, want.text, name)
	}
}

func TestAFailedCallIsTracedAcrossServices(t *testing.T) {
	t.Parallel()
	got := run(t, project(t, files{"worker.lua": commandService, "main.lua": `local skynet = require "skynet"
		skynet.call(skynet.newservice "worker", "lua", "raise")`}), "main.lua")
	assert.Regexp(t, `(?s)call failed: service :\w+ \(worker\), asked for "raise", raised an error: worker.lua:4: boom`+
		`\nstack traceback:.*main.lua:2:.*in the call to service :\w+ \(worker\).*worker.lua:4:`, got.stderr)
}

func TestTheCommandLine(t *testing.T) {
	t.Parallel()
	folder := project(t, files{"main.lua": "", "luanet.toml": ""})
	assert.Contains(t, succeed(t, folder, "--help").stdout, "--thread N")
	assert.Regexp(t, `^luanet \S+\n$`, succeed(t, folder, "--version").stdout)
	for args, want := range map[string]result{
		"": {2, "", "name a script"}, "--threads 1 main.lua": {2, "", "not defined"}, "--thread many main.lua": {2, "", "not a whole number"},
		"--log-level loud main.lua": {2, "", "loud"}, "absent.lua": {1, "", "absent.lua"}, ".": {1, "", "is a folder"},
		"--config absent.toml main.lua": {1, "", "absent.toml"}, "luanet.toml": {1, "", "--config"},
	} {
		got := run(t, folder, strings.Fields(args)...)
		assert.Equal(t, want.status, got.status, args)
		assert.Contains(t, got.stderr, want.stderr, args)
	}
}

func TestSettingsReachGetenv(t *testing.T) {
	t.Parallel()
	const settings = "Thread = 3\nlogger = 'out.log'\nlua_path = 'vendor/?.lua'\ncall_timeout = 1.5\ndaemon = 'x.pid'\n[env]\nPort = 80\nrate = 0.5\non = true\n"
	for _, text := range []string{settings, "\xef\xbb\xbf" + strings.ReplaceAll(settings, "\n", "\r\n")} {
		folder := project(t, files{"app/luanet.toml": text, "app/vendor/lib.lua": "return 'lib'", "app/main.lua": `
			for key in ("thread harbor Port rate on call_timeout"):gmatch "%S+" do io.write(require("skynet").getenv(key), " ") end
			print((require "lib"))`})
		assert.Equal(t, "3 0 80 0.5 true 1.5s lib\n", succeed(t, folder, "app/main.lua").stdout)
		assert.Equal(t, "5 0 80 0.5 true 1.5s lib\n", succeed(t, folder, "--thread", "5", "app/main.lua").stdout)
		log, err := os.ReadFile(filepath.Join(folder, "app", "out.log"))
		require.NoError(t, err)
		assert.Contains(t, string(log), "the setting daemon is ignored")
	}
}

func TestBadSettingsNameTheirLine(t *testing.T) {
	t.Parallel()
	for text, want := range map[string]string{
		"\nthreads = 2":            `luanet.toml:2: unknown key "threads"; did you mean "thread"?`,
		"favourite_colour = 1":     "luanet.toml:1: unknown key \"favourite_colour\"; your own keys go under [env]",
		"\n\nthread = 'many'":      `luanet.toml:3: thread: "many" is not a whole number from 0 to 1024`,
		"harbor = 256":             "luanet.toml:1: harbor:",
		"logger = 5":               "luanet.toml:1: logger: 5 is not a string",
		"stop_timeout = 'soon'":    "luanet.toml:1: stop_timeout:",
		"memory_limit = '3 pints'": "luanet.toml:1: memory_limit:",
		"[env]\nlist = [1]":        "luanet.toml:2: list must be a string",
		"\nthread = ":              "luanet.toml:2:",
		"\n[enb]\na = 1":           `luanet.toml:2: unknown key "enb"; did you mean "env"?`,
	} {
		got := run(t, project(t, files{"luanet.toml": text, "main.lua": ""}), "main.lua")
		assert.Equal(t, 1, got.status, text)
		assert.Contains(t, got.stderr, want)
	}
}

func TestLogLevelsAndJSON(t *testing.T) {
	t.Parallel()
	folder := project(t, files{"main.lua": `local log = require("luanet").log
		log.debug "a" require("skynet").error "b" log.warn("c", 1, nil) log.error 'two\n"lines"'`})
	assert.Regexp(t, `^\[:\w+\] b\n\[:\w+\] warn: c 1 nil\n\[:\w+\] error: two`, succeed(t, folder, "main.lua").stderr)
	assert.Contains(t, succeed(t, folder, "--log-level", "debug", "main.lua").stderr, "debug: a")
	var got []string
	for _, line := range lines(succeed(t, folder, "--log-level", "WARN", "--log-format", "json", "main.lua").stderr) {
		var entry struct{ Level, Msg, Service string }
		require.NoError(t, json.Unmarshal([]byte(line), &entry))
		got = append(got, entry.Level+" "+entry.Service+" "+entry.Msg)
	}
	assert.Equal(t, []string{"WARN main c 1 nil", "ERROR main two\n\"lines\""}, got)
}

func TestNewWritesAProjectThatWorks(t *testing.T) {
	t.Parallel()
	parent := t.TempDir()
	succeed(t, parent, "new", "my game")
	folder := filepath.Join(parent, "my game")
	assert.Equal(t, "Hello, world! You are visitor 1.\n", succeed(t, folder, "main.lua").stdout)
	requireTotals(t, run(t, folder, "test"), 0, "1 passed, 0 failed")
	assert.Equal(t, "files: 3, errors: 0, warnings: 0\n", succeed(t, folder, "check").stdout)
	assert.FileExists(t, filepath.Join(folder, ".luanet", "types", "skynet.lua"))
	declared, err := os.ReadFile(filepath.Join(folder, ".luanet", "luanet.lua"))
	require.NoError(t, err)
	assert.Regexp(t, `(?s)^---@meta\n.*---@return luanet.Timer\nfunction luanet.after\(ticks, callback\) end\n`, string(declared))
	assert.NotContains(t, string(declared), "check_timer")
	assert.Regexp(t, `errors: 0`, succeed(t, folder, "check", ".luanet").stdout)
	assert.Contains(t, run(t, parent, "new", "my game").stderr, "is not empty")
}
