package check_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"luanet/luabind/internal/lua/syntax"
	"luanet/luabind/internal/tool/check"
)

func find(t *testing.T, source string) []check.Warning {
	chunk, err := syntax.Parse(source, "=case")
	require.NoError(t, err)
	return check.Find(chunk)
}

func TestWarnsOncePerLine(t *testing.T) {
	for source, want := range map[string]string{
		`package.cpath = "luaclib/?.so"`:                 "C modules",
		`local gc = collectgarbage gc "generational"`:    "changes nothing",
		`os.setlocale "zh_CN.UTF-8"`:                     "C locale",
		`os.exit(0, true)`:                               "second argument",
		`return debug.getuservalue(u) -- luanet ignores`: "user values",
	} {
		if warnings := find(t, "\n"+source); assert.Len(t, warnings, 1, source) {
			assert.Equal(t, 2, warnings[0].Line)
			assert.Contains(t, warnings[0].Message, want)
		}
	}
}

func TestLeavesPortableCodeAlone(t *testing.T) {
	for _, source := range []string{
		`return "hp " .. hp / 2, math.type(3.0), n // 0.0, id == 2^53`,
		`local package = {} return package.loadlib`,
		`collectgarbage "count" os.setlocale "C" os.exit(1) print(package.cpath)`,
		`return package.loadlib -- luanet: ignore`,
	} {
		assert.Empty(t, find(t, source), source)
	}
}
