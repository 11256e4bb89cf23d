package test

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

// Libraries' test suites start arg[-1] again as if it were lua.
func TestTheCommandStandsInForLua(t *testing.T) {
	t.Parallel()
	folder := project(t, files{"answer.lua": "return 42", "main.lua": "print(given, arg[-5], ...)"})
	assert.Equal(t, "42\n", succeed(t, folder, "-e", "print((require 'answer'))").stdout)
	assert.Equal(t, "3\t"+binary+"\tx\n", succeed(t, folder, "-e", "given = 1", "-e", "given = given + 2", "main.lua", "x").stdout)
	assert.Contains(t, succeed(t, folder, "-v").stdout, "luanet")
	assert.Equal(t, 255, run(t, folder, "-e", "os.exit(-1)").status)
	failed := run(t, folder, "-e", "local = 1")
	assert.Equal(t, 1, failed.status)
	assert.Contains(t, failed.stderr, "(command line):1: <name> expected")
}
