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
		`return "hp " .. hp / 2 .. " of " .. 3.0`:        `without ".0"`,
		`local half = n / 2 + 1 print(half)`:             `without ".0"`,
		`local math = math local kind = math.type`:       "math.type",
		`return n // 0.0`:                                "// by 0.0",
		`return id == 2^53`:                              "never equals",
		`return math.maxinteger + 0.0`:                   "stays an integer",
		`local n = 1 for i = 1, 20 do n = n * i end`:     "rounded float",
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
		`return "hp " .. hp // 2 .. 0.5, ("%.1f"):format(hp / 2), math.floor(hp / 2) .. ""`,
		`local math = { type = type } return math.type(1)`,
		`return id == 1 << 53, id < 2^53, n == 1e300, n * 2.0`,
		`local n = 1 for i = 1, 20 do n = n * i % 97 end n = n * 2`,
		`local n, x = 1, 1.0 while true do n, x = n * 0.9, x * 2 end`,
		`collectgarbage "count" os.setlocale "C" os.exit(1) print(package.cpath)`,
		`return math.type(n) -- luanet: ignore`,
	} {
		assert.Empty(t, find(t, source), source)
	}
}
