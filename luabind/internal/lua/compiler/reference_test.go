package compiler_test

import (
	"bytes"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	lua "github.com/yuin/gopher-lua"

	"luanet/luabind/internal/lua/compiler"
	"luanet/luabind/internal/lua/stdlib"
	"luanet/luabind/internal/lua/vm"
	"luanet/test/installed"
)

var (
	programCount = flag.Uint64("programs", 300, "how many random programs to compare with lua5.4")
	firstSeed    = flag.Uint64("seed", 1, "the seed of the first random program")
)

// output runs a script with the standard library and returns what it printed.
func output(t testing.TB, source, chunkName string) string {
	proto, err := compiler.Compile(source, chunkName)
	require.NoError(t, err)
	var printed bytes.Buffer
	pool := &vm.Pool{}
	rt := vm.NewRuntime(nil, pool)
	stdlib.Open(rt, &stdlib.Options{Stdout: &printed})
	raised := rt.Do(func(L *lua.LState) { vm.Apply(L, proto.Instantiate(rt.Globals)) })
	rt.Close()
	require.NoError(t, pool.Close())
	if raised != nil {
		require.NoError(t, raised)
	}
	return printed.String()
}

// referenceOutput is output from Lua 5.4 itself.
func referenceOutput(t *testing.T, source string) string {
	command := exec.Command(installed.Program(t, "lua5.4"), "-")
	command.Stdin = strings.NewReader(source)
	printed, err := command.CombinedOutput()
	require.NoError(t, err, "%s", printed[max(len(printed)-300, 0):])
	return string(printed)
}

func TestRandomProgramsMatchLua(t *testing.T) {
	const batchSize, separator = 100, "-- next program --"
	for first, end := *firstSeed, *firstSeed+*programCount; first < end; first += batchSize {
		script := prelude
		for seed := first; seed < min(first+batchSize, end); seed++ {
			script += fmt.Sprintf("run [==[%s]==] print %q\n", generate(seed), separator)
		}
		want := strings.Split(referenceOutput(t, script), separator)
		got := strings.Split(output(t, script, "=stdin"), separator)
		require.Len(t, got, len(want))
		for i := range want {
			if seed := first + uint64(i); want[i] != got[i] {
				require.Equal(t, want[i], got[i], "seed %d:\n%s", seed, generate(seed))
			}
		}
		// A batch that does not compile, or prints little, would agree without showing anything.
		require.Greater(t, strings.Count(strings.Join(want, ""), "end true"), (len(want)-1)*3/4)
	}
}

// Each script asserts what it expects. Lua 5.4 must pass it too, which checks the expectations.
func TestScripts(t *testing.T) {
	paths, err := filepath.Glob("testdata/*.lua")
	require.NoError(t, err)
	require.NotEmpty(t, paths)
	for _, path := range paths {
		source, err := os.ReadFile(path)
		require.NoError(t, err)
		t.Run(filepath.Base(path), func(t *testing.T) {
			got := output(t, string(source), "=stdin")
			require.Equal(t, referenceOutput(t, string(source)), got)
		})
	}
}
