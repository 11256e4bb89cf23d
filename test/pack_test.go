//go:build unix

package test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// pack returns the executable, and what pack printed.
func pack(t *testing.T, folder string, args ...string) (executable, report string) {
	t.Helper()
	executable = filepath.Join(t.TempDir(), "game")
	return executable, succeed(t, folder, append([]string{"pack", "-o", executable}, args...)...).stdout
}

func startExecutable(t *testing.T, executable, folder string, args ...string) *process {
	t.Helper()
	cmd := exec.Command(executable, args...)
	cmd.Dir = folder
	return startCommand(t, cmd)
}

func TestANewProjectIsPackedRunAndReloaded(t *testing.T) {
	t.Parallel()
	source, empty := t.TempDir(), t.TempDir()
	succeed(t, source, "new", ".")
	greeter, err := os.ReadFile(filepath.Join(source, "service", "greeter.lua"))
	require.NoError(t, err)
	game, _ := pack(t, source, "main.lua")
	command := func(args ...string) result { return startExecutable(t, game, empty, args...).wait() }
	assert.Equal(t, result{0, "Hello, world! You are visitor 1.\n", ""}, command())

	files{"main.lua": `local skynet = require "skynet"
		skynet.start(function() print(skynet.call(skynet.newservice "greeter", "lua", "greet", ...)) end)`}.writeTo(t, source)
	assert.Contains(t, run(t, source, "pack", "-o", game, "main.lua").stderr, "main.lua:2: cannot use '...' outside a vararg function")
	assert.Equal(t, "Hello, world! You are visitor 1.\n", command("main.lua").stdout, "a refusal leaves the last executable")

	admin := fmt.Sprint("127.0.0.1:", freePort(t))
	files{"luanet.toml": fmt.Sprintf("admin = %q\n[env]\ngreeting = { from_env = 'T_UNSET' }", admin), "other.toml": fmt.Sprintf("admin = %q", admin),
		"main.lua": `local skynet, name = require "skynet", ...
		skynet.start(function()
			local greeter = skynet.newservice "greeter"
			require("luanet").on_stop(function() print(skynet.call(greeter, "lua", "greet", name)) end)
			print(skynet.call(greeter, "lua", "greet", name))
		end)`}.writeTo(t, source)
	succeed(t, source, "pack", "-o", game, "--include", "other.toml", "main.lua")
	require.NoError(t, os.RemoveAll(source))
	flags := []string{"--config", "other.toml", "--set", "env.greeting=Hi", "Ann"}
	node := startExecutable(t, game, empty, flags...)
	node.await(`Hi, Ann! You are visitor 1\.`)
	assert.Equal(t, result{0, "the node runs what its files say\n", ""}, command("status"))
	left, err := os.ReadDir(empty)
	require.NoError(t, err)
	assert.Empty(t, left)

	files{"service/greeter.lua": strings.Replace(string(greeter), "visitor %d", "guest %d", 1)}.writeTo(t, empty)
	reloaded := command("reload", "--all")
	assert.Contains(t, reloaded.stdout, "function CMD.greet", reloaded.stderr)
	assert.Zero(t, command("stop").status)
	assert.Equal(t, "Hi, Ann! You are visitor 1.\nHi, Ann! You are guest 2.\n", node.wait().stdout)

	again := startExecutable(t, game, empty, flags...)
	again.await(`You are guest 1\.`)
	again.await("service/greeter.lua in the working folder is used in place of the packed file")
	assert.Contains(t, command("relaod").stderr, `did you mean "reload"?`)
	assert.Contains(t, command("help").stdout, "game [flags] [args]")
}

func TestAPackedProjectReadsItsOwnFiles(t *testing.T) {
	t.Parallel()
	game, report := pack(t, project(t, files{
		"data/a.txt": "one\ntwo\n", "data/deep/b.txt": "b", "data/players.db": "", "data/Node.LOG.1": "", "data/tls.key": "", "notes.md": "", ".env": "",
		"old/x.lua": "local = 1", "x_test.lua": "", "lualib/lib/init.lua": "\xef\xbb\xbfreturn 'lib'\r\n", "items.lua": "return { 5 }", "p.proto": "syntax = 'proto3'; message P {}",
		"main.lua": `local lfs, sharedata = require "lfs", require "skynet.sharedata"
			local function names(folder)
				local all = {}
				for name in lfs.dir(folder) do all[#all + 1] = name end
				table.sort(all)
				return table.concat(all, " ")
			end
			sharedata.new("items", "@items.lua")
			print(require "lib", dofile "items.lua"[1], sharedata.query "items"[1], package.searchpath("lib", "?.lua;lualib/?/init.lua"))
			print(io.lines "./data/a.txt"(), io.open(lfs.currentdir() .. "/data/deep/b.txt"):read "a", io.open "notes.md")
			print(names "data", lfs.attributes("data", "mode"), lfs.attributes("data/a.txt", "size"), (require("protoc"):loadfile "p.proto"))
			io.open("data/a.txt", "a"):write "three":close()
			io.open("data/c.txt", "w"):close()
			print(names "data", io.open "data/a.txt":read "a")`,
	}), "--include", "data", "--exclude", "old", "main.lua")
	assert.Equal(t, []string{
		"took      data/a.txt", "took      data/deep/b.txt", "took      items.lua", "took      lualib/lib/init.lua", "took      main.lua", "took      p.proto",
		"left out  data/Node.LOG.1", "left out  data/players.db", "left out  data/tls.key", "left out  notes.md", "left out  old",
	}, lines(report)[:len(lines(report))-1])
	assert.Equal(t, result{0, "lib\t5\t5\tlualib/lib/init.lua\none\tb\tnil\tnotes.md: No such file or directory\t2\n" +
		". .. a.txt deep\tdirectory\t8\ttrue\n. .. a.txt c.txt deep\tone\ntwo\nthree\n", ""}, startExecutable(t, game, t.TempDir()).wait())
}

func TestASkynetProjectIsPacked(t *testing.T) {
	t.Parallel()
	game, _ := pack(t, project(t, files{
		"etc/config": `include "config.path"` + "\nharbor = 0\nword = 'hi'", "etc/config.path": `luaservice = "./src/?.lua"`,
		"src/main.lua": `local skynet = require "skynet.manager" skynet.start(function() print(skynet.getenv "word") skynet.abort() end)`,
	}), "--runtime", binary, "etc/config")
	assert.Contains(t, lines(startExecutable(t, game, t.TempDir()).wait().stdout), "hi")
}

func TestPackRefuses(t *testing.T) {
	t.Parallel()
	folder := project(t, files{
		"a/main.lua": "", "a/luanet.toml": "admin_token = 'x'\n[entity]\nstore = 'redis://:pw@127.0.0.1:1'", "b/main.lua": "", "b/notes.txt": "keep",
		"c/main.lua": "return [[-----BEGIN PRIVATE KEY-----\r\n" + strings.Repeat("A", 64) + "]]",
	})
	for args, want := range map[string]string{
		"b/main.lua": "name the executable with -o", "-o out b/absent.lua": "absent.lua", "-o b/notes.txt b/main.lua": "luanet pack did not write it",
		"-o out a/main.lua": "holds the secret in admin_token and the secret in entity.store", "-o out c/main.lua": "holds a private key",
		"-o out --include data b/main.lua": `fits "data"`, "-o out --include ../a b/main.lua": "inside the project's folder",
		"-o out --exclude *.lua b/main.lua": "itself would be left out", "-o out --runtime b/notes.txt b/main.lua": "is not a luanet",
	} {
		got := run(t, folder, strings.Fields("pack "+args)...)
		assert.NotZero(t, got.status, args)
		assert.Contains(t, got.stderr, want, args)
	}
	left, err := os.ReadDir(folder)
	require.NoError(t, err)
	assert.Len(t, left, 3)
}
