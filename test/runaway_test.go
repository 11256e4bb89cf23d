//go:build unix

package test

import (
	"os"
	"os/exec"
	"testing"

	"github.com/stretchr/testify/assert"
)

// command runs main.lua with more variables in its environment.
func command(folder string, variables ...string) *exec.Cmd {
	cmd := exec.Command(binary, "main.lua")
	cmd.Dir, cmd.Env = folder, append(os.Environ(), variables...)
	return cmd
}

const taskLoops = `local loops = {
	"local function retry() skynet.fork(retry) end skynet.fork(retry)",
	"local function retry() skynet.fork(retry) skynet.fork(function() end) end skynet.fork(retry)",
	"local function retry() skynet.fork(retry) for _ = 1, 1e6 do end end skynet.fork(retry)",
	[[for me = 1, 2 do
		skynet.fork(function() while true do skynet.wakeup(3 - me) skynet.wait(me) end end)
	end]],
} `

func TestTasksThatRenewThemselvesAreEnded(t *testing.T) {
	t.Parallel()
	for settings, finish := range map[string]string{"handler_limit = '200ms'": "", "": "luanet.interrupt(runner)"} {
		got := succeed(t, faultProject(t, settings, taskLoops+`
			for _, source in ipairs(loops) do
				local runner = skynet.newservice "runner"
				skynet.call(runner, "lua", source)
				`+finish+`
				print(skynet.call(runner, "lua", "return 'lives'"))
			end`), "main.lua")
		assert.Equal(t, "lives\nlives\nlives\nlives\n", got.stdout)
		assert.Contains(t, got.stderr, "interrupted")
	}
}

func TestManyShortTasksMayOutlastTheHandlerLimit(t *testing.T) {
	t.Parallel()
	const work = `local done = 0
		local function work() local start = skynet.hpc() repeat until skynet.hpc() - start > 1e7 done = done + 1 end `
	eachEndsWith(t, "handler_limit = 1", `^true\t130$`,
		work+`for _ = 1, 130 do skynet.fork(skynet.fork, work) end skynet.yield() return done`,
		work+`local lock = require "skynet.queue"()
			lock(function() for _ = 1, 130 do skynet.fork(lock, work) end skynet.yield() end)
			skynet.yield() return done`,
	)
}

func TestCallsOnLongStringsAreInterrupted(t *testing.T) {
	t.Parallel()
	// A poll in every 256 calls would let each loop run to its end.
	var sources []string
	for _, call := range []string{
		`tonumber(s)`, `tonumber(s, 10)`, `pcall(function() return s + 1 end)`, `s:find "[^1]"`, `s:find "^1+x"`,
		`s:find("1111x", 1, true)`, `utf8.offset(s, 2e7)`, `load(s)`, `s .. s`, `s:reverse()`,
		`math.abs(s)`, `require("md5").sum(s)`, `require("skynet.crypt").sha1(s)`,
	} {
		sources = append(sources, `local s = ("1"):rep(2e7) for _ = 1, 100 do local _ = `+call+` end`)
	}
	eachEndsWith(t, "handler_limit = '100ms'", `^false\t.*handler limit of 100ms`, sources...)
}
