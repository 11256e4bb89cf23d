package syntax_test

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"luanet/luabind/internal/lua/syntax"
)

// faults holds sources and the messages that Lua 5.4 gives for them.
var faults = map[string]string{
	"x = = 2":                           "1: unexpected symbol near '='",
	"x":                                 "1: syntax error near <eof>",
	"f() = 1":                           "1: syntax error near '='",
	"x = 1 end":                         "1: <eof> expected near 'end'",
	"return 1 x = 2":                    "1: <eof> expected near 'x'",
	"if x then\n\nf()":                  "3: 'end' expected (to close 'if' at line 1) near <eof>",
	"x = {1\r\n2}":                      "2: '}' expected (to close '{' at line 1) near '2'",
	"for i do end":                      "1: '=' or 'in' expected near 'do'",
	"local 1":                           "1: <name> expected near '1'",
	"function f(1) end":                 "1: <name> or '...' expected near '1'",
	"function f() return ... end":       "1: cannot use '...' outside a vararg function near '...'",
	"a:b":                               "1: function arguments expected near <eof>",
	"x = 1 \x01":                        `1: unexpected symbol near '<\1>'`,
	"x = 3x":                            "1: malformed number near '3x'",
	"x = 0x":                            "1: malformed number near '0x'",
	"x = 1e+":                           "1: malformed number near '1e+'",
	"x = 1..2":                          "1: malformed number near '1..2'",
	"x = 'abc\n'":                       "1: unfinished string near ''abc'",
	`x = "a\q"`:                         `1: invalid escape sequence near '"a\q'`,
	`x = "\xfg"`:                        `1: hexadecimal digit expected near '"\xfg'`,
	`x = "\256"`:                        `1: decimal escape too large near '"\256"'`,
	`x = "\u{80000000}"`:                `1: UTF-8 value too large near '"\u{80000000'`,
	`x = "\u{1"`:                        `1: missing '}' near '"\u{1"'`,
	"x = [=x":                           "1: invalid long string delimiter near '[='",
	"--[[\n\n":                          "3: unfinished long comment (starting at line 1) near <eof>",
	"break":                             "1: break outside loop at line 1",
	"do ::a:: end goto a":               "1: no visible label 'a' for <goto> at line 1",
	"goto a do ::a:: end":               "1: no visible label 'a' for <goto> at line 1",
	"::a:: do ::a:: end":                "1: label 'a' already defined on line 1",
	"goto a local x ::a:: f()":          "1: <goto a> at line 1 jumps into the scope of local 'x'",
	"repeat goto a local x ::a:: until": "1: <goto a> at line 1 jumps into the scope of local 'x'",
	"local x <const> = 1 x = 2":         "1: attempt to assign to const variable 'x'",
	"local x <fixed> = 1":               "1: unknown attribute 'fixed'",
	"local x <close>, y <close>":        "1: multiple to-be-closed variables in local list",
}

func TestErrorsReadLikeLuas(t *testing.T) {
	for source, want := range faults {
		_, err := syntax.Parse(source, "=case")
		assert.EqualError(t, err, "case:"+want, source)
	}
}

func TestLimits(t *testing.T) {
	for source, want := range map[string]string{
		"x = " + strings.Repeat("(", 1e6):        "too many nested levels",
		"x = " + strings.Repeat("{", 1e6):        "too many nested levels",
		"x = " + strings.Repeat("a..", 1e6):      "too many nested levels",
		strings.Repeat("do ", 1e6):               "too many nested levels",
		strings.Repeat("a,", 1e6):                "too many nested levels",
		"x = a" + strings.Repeat("+a", 200_001):  "expression too long",
		"x = a" + strings.Repeat("()", 200_001):  "expression too long",
		"local a" + strings.Repeat(",a", 200):    "too many local variables (limit is 200) in main function",
		"function a" + strings.Repeat(".a", 1e6): "expression too long",
	} {
		_, err := syntax.Parse(source, "=case")
		assert.ErrorContains(t, err, want)
	}
}

func firstValue(t *testing.T, source string) syntax.Expr {
	chunk, err := syntax.Parse(source, "@case.lua")
	require.NoError(t, err, source)
	return chunk.Main.Body.Stats[0].(*syntax.Return).Values[0]
}

func TestLiterals(t *testing.T) {
	for text, want := range map[string]any{
		"9223372036854775807":     int64(math.MaxInt64),
		"9223372036854775808":     0x1p63,
		"0x1FFFFFFFFFFFFFFFF":     int64(-1),
		"010":                     int64(10),
		"0x.8":                    0.5,
		"0xAp-1":                  5.0,
		"3.":                      3.0,
		"1e999":                   math.Inf(1),
		`'\65\x41\u{41}\z   \t'`:  "AAA\t",
		`"\u{20AC}\u{7FFFFFFF}"`:  "€\xfd\xbf\xbf\xbf\xbf\xbf",
		"'a\\\r\nb'":              "a\nb",
		"[==[\r\na]]\r\n\rb]==]":  "a]]\n\nb",
		"--\xd6\xd0\n '\xce\xc4'": "\xce\xc4",
	} {
		switch e := firstValue(t, "return "+text).(type) {
		case *syntax.Integer:
			assert.Equal(t, want, e.Value, text)
		case *syntax.Float:
			assert.Equal(t, want, e.Value, text)
		default:
			assert.Equal(t, want, e.(*syntax.String).Value, text)
		}
	}
}

func TestFileAsEditorsSaveIt(t *testing.T) {
	at := firstValue(t, "\xef\xbb\xbf#!/usr/bin/env lua\r\n\r\nreturn x").Where()
	assert.Equal(t, syntax.Span{Start: 32, End: 33, Line: 3, EndLine: 3}, at)
}

func TestUTF16IsNamed(t *testing.T) {
	_, err := syntax.Parse("\xff\xfex\x00=\x001\x00", "@case.lua")
	assert.EqualError(t, err, "case.lua:1: the source is in UTF-16; save it as UTF-8")
}

func TestWalkGivesSpansAndBindings(t *testing.T) {
	chunk, err := syntax.Parse("local n, m = 0\nfunction M:f()\n\tn = -g(n)\nend", "=case")
	require.NoError(t, err)
	var seen []string
	syntax.Walk(chunk.Main.Body.Stats[1], func(n syntax.Node) bool {
		seen = append(seen, fmt.Sprintf("%d %s", n.Where().Line, chunk.Text(n)))
		return true
	})
	whole := "2 function M:f()\n\tn = -g(n)\nend"
	assert.Equal(t, []string{
		whole, "2 M:f", "2 M", "2 f", whole, "2 f", "3 n = -g(n)", "3 n = -g(n)",
		"3 n", "3 -g(n)", "3 g(n)", "3 g", "3 n",
	}, seen)
	names := chunk.Main.Body.Stats[0].(*syntax.Declare).Names
	assert.True(t, names[0].Captured && names[0].Assigned)
	assert.False(t, names[1].Captured || names[1].Assigned)
}

func TestShortName(t *testing.T) {
	long := strings.Repeat("x", 70)
	assert.Equal(t, long[:59], syntax.ShortName("="+long))
	assert.Equal(t, long+".lua", syntax.ShortName("@"+long+".lua"))
	assert.Equal(t, `[string "a = 1..."]`, syntax.ShortName("a = 1\nb = 2"))
}

func FuzzParse(f *testing.F) {
	for source := range faults {
		f.Add(source)
	}
	f.Add("local function f(a, ...) for k, v in g{1, x = 2; [a] = ...} do goto c ::c:: end return a.b:c 'd' end")
	f.Add("repeat local x <close> = -1 ^ 0x.1p2 .. [=[s]=] // #t while not x do break end until x >= 1")
	f.Fuzz(func(t *testing.T, source string) {
		chunk, err := syntax.Parse(source, "=fuzz")
		if err != nil {
			require.IsType(t, &syntax.Error{}, err)
			return
		}
		syntax.Walk(chunk.Main, func(n syntax.Node) bool {
			at := n.Where()
			require.True(t, at.Start <= at.End && at.End <= len(source) && at.Line <= at.EndLine, "%T at %v", n, at)
			if jump, ok := n.(*syntax.Goto); ok {
				require.Equal(t, jump.Name, jump.Label.Name)
			}
			return true
		})
	})
}
