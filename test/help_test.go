package test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestHelpAndSuggestions(t *testing.T) {
	t.Parallel()
	folder := project(t, files{"tests": "#!/usr/bin/env luanet\nprint 'a file wins'"})
	assert.Equal(t, succeed(t, folder, "--help"), succeed(t, folder, "help"))
	assert.Equal(t, succeed(t, folder, "pack", "--help"), succeed(t, folder, "help", "pack"))
	assert.Contains(t, succeed(t, folder, "help", "test").stdout, "--shuffle N")
	assert.Equal(t, "a file wins\n", succeed(t, folder, "tests").stdout)
	for args, want := range map[string]string{
		"tset": `did you mean "test"?`, "Reload shop": `did you mean "reload"?`, "help pakc": `did you mean "pack"?`, "version": `did you mean "--version"?`,
		"test --shufle 1": `did you mean "--shuffle"?`, "run main.lua": "takes no command", "frobnicate": "'luanet help' lists the commands",
	} {
		got := run(t, folder, strings.Fields(args)...)
		assert.NotZero(t, got.status, args)
		assert.Contains(t, got.stderr, want, args)
	}
}
