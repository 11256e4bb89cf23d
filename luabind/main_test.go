package luabind_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"luanet/luabind"
)

const asProgram = "LUANET_TEST_AS_PROGRAM"

// TestMain lets the test binary be a program that adds a module to luanet.
func TestMain(m *testing.M) {
	if os.Getenv(asProgram) != "" {
		luabind.Main(luabind.Config{
			Env:     map[string]string{"kept": "1", "changed": "1"},
			Modules: map[string]luabind.Module{"dice": {"sides": func(...any) ([]any, error) { return []any{6}, nil }}},
		})
	}
	m.Run()
}

func TestMainIsTheWholeCommandLine(t *testing.T) {
	t.Parallel()
	self, err := os.Executable()
	require.NoError(t, err)
	folder := t.TempDir()
	const script = `local skynet = require "skynet" print(require("dice").sides(), skynet.getenv "kept", skynet.getenv "changed")`
	for _, name := range []string{"main.lua", "a_test.lua"} {
		require.NoError(t, os.WriteFile(filepath.Join(folder, name), []byte(script), 0o644))
	}
	run := func(program string, args ...string) string {
		cmd := exec.Command(program, args...)
		cmd.Dir, cmd.Env = folder, append(os.Environ(), asProgram+"=1", "GORACE=atexit_sleep_ms=0")
		output, err := cmd.Output()
		require.NoError(t, err, "%s", output)
		return string(output)
	}
	assert.Equal(t, "6\t1\t2\n", run(self, "--set", "env.changed=2", "main.lua"))
	assert.Equal(t, "6\t1\t1\nok       a_test.lua (1)\n1 passed, 0 failed\n", run(self, "test"))
	run(self, "pack", "-o", "game.exe", "main.lua")
	require.NoError(t, os.Remove(filepath.Join(folder, "main.lua")))
	assert.Equal(t, "6\t1\t1\n", run(filepath.Join(folder, "game.exe")))
}
