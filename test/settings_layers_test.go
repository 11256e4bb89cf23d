package test

import (
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func runWithEnv(t *testing.T, folder, args string, env ...string) result {
	t.Helper()
	cmd := exec.Command(binary, strings.Fields(args)...)
	cmd.Dir, cmd.Env = folder, append(cmd.Environ(), env...)
	return startCommand(t, cmd).wait()
}

func TestSettingsComeInLayers(t *testing.T) {
	t.Parallel()
	folder := project(t, files{
		"base.toml": "thread = 2\ncall_timeout = 7\n[env]\nregion = 'east'\nkept = 1\nfrom_env = 'plain'\n[cluster.nodes]\na = '127.0.0.1:1'\nb = '127.0.0.1:2'",
		"live/live.toml": "\xef\xbb\xbfthread = { from_env = 'T_THREADS' }\r\nlua_path = { from_env = 'T_PATH' }\r\n" +
			"[env]\r\nregion = 'north'\r\nsecret = { from_env = 'T_SECRET' }\r\n[cluster.nodes]\r\nb = { from_env = 'T_NODE' }\r\n",
		"live/vendor/lib.lua": "",
		"main.lua": `require "lib"
			for key in ("thread call_timeout region kept from_env secret A.b tls_verify"):gmatch "%S+" do io.write(require("skynet").getenv(key) or "-", " ") end
			local nodes = require("luanet").nodes()
			print(nodes.a, nodes.b)`,
	})
	const both = "--config base.toml --config live/live.toml "
	env := []string{"T_THREADS=3", "T_PATH=vendor/?.lua", `T_SECRET=a"$b`, "T_NODE=127.0.0.1:3"}
	assert.Equal(t, result{0, "3 7s north 1 plain a\"$b - - 127.0.0.1:1\t127.0.0.1:3\n", ""}, runWithEnv(t, folder, both+"main.lua", env...))
	const changes = "--set env.region=west --set Thread=5 --set env.A.b=x=y --set tls_verify=false --set cluster.nodes.a=127.0.0.1:4 "
	assert.Equal(t, result{0, "5 7s west 1 plain a\"$b x=y false 127.0.0.1:4\t127.0.0.1:3\n", ""}, runWithEnv(t, folder, changes+both+"main.lua", env...))
	assert.Equal(t, result{1, "", "luanet: live/live.toml:5: secret: the environment variable T_SECRET is not set\n"},
		runWithEnv(t, folder, both+"main.lua", env[0], env[1], env[3]))
}

func TestABadLayerOfSettingsSaysWhy(t *testing.T) {
	t.Parallel()
	folder := project(t, files{
		"main.lua": "", "extra.toml": "logger = { from_env = 'T_WORD', default = 'x' }", "number.toml": "thread = { from_env = 'T_WORD' }",
		"list.toml": "[entity]\nkinds = ['main', { from_env = 'T_WORD' }]",
	})
	for flags, want := range map[string]string{
		"--set thread": "write KEY=VALUE", "--set threds=1": `did you mean "thread"`, "--set cluster.nam=a": `did you mean "name"`,
		"--set env=1": "write env.KEY", "--set thread.a=1": "thread is not a table", "--set region=west": "under [env]", "--set entity=1": "must be a table",
		"--set entity.kinds=main,other": `entity.kinds has "other"`, "--config list.toml": `entity.kinds has "many"`,
		"--config extra.toml": "extra.toml:1: logger: write { from_env", "--config number.toml": `number.toml:1: thread: "many" is not a whole number`,
	} {
		got := runWithEnv(t, folder, flags+" main.lua", "T_WORD=many")
		assert.NotZero(t, got.status, flags)
		assert.Contains(t, got.stderr, want, flags)
	}
}
