package lpeg

import (
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	lua "github.com/yuin/gopher-lua"

	"luanet/luabind/internal/lua/codec/codectest"
	"luanet/luabind/internal/lua/vm"
)

// A model matches by the plain definition of a parsing expression, with none of the shortcuts.
type model func(subject string, at int) int

// A generator reads a pattern out of arbitrary bytes, and builds it both ways.
type generator struct {
	choices []byte
	rule    model // what a reference means
}

func (g *generator) pick(n int) int {
	if len(g.choices) == 0 {
		return 0
	}
	choice := int(g.choices[0]) % n
	g.choices = g.choices[1:]
	return choice
}

func (g *generator) leaf() (*node, model) {
	switch g.pick(4) {
	case 0, 1:
		text := []string{"", "a", "b", "c", "ab", "ba"}[g.pick(6)]
		return newLiteral(text), func(s string, at int) int { return after(strings.HasPrefix(s[at:], text), at+len(text)) }
	case 2:
		count := g.pick(5) - 2
		return newSkip(count), func(s string, at int) int {
			return after(count >= 0 && at+count <= len(s) || count < 0 && at-count > len(s), at+max(count, 0))
		}
	}
	return build(node{op: opReference, values: []lua.LValue{vm.Integer(1)}}), func(s string, at int) int { return g.rule(s, at) }
}

func (g *generator) pattern(depth int) (*node, model) {
	kind := g.pick(9)
	if depth == 0 || kind == 0 {
		return g.leaf()
	}
	a, first := g.pattern(depth - 1)
	switch kind {
	case 1, 2:
		op := []operation{opAnd, opNot}[kind-1]
		return build(node{op: op, a: a}), func(s string, at int) int { return after((first(s, at) != failed) == (op == opAnd), at) }
	case 3:
		low, high := g.pick(3), unbounded
		if a.nullable {
			low, high = 0, 2
		}
		return build(node{op: opRepeat, a: a, min: low, max: high}), func(s string, at int) int {
			count := 0
			for ; count < high && first(s, at) != failed; count++ {
				at = first(s, at)
			}
			return after(count >= low, at)
		}
	}
	b, second := g.pattern(depth - 1)
	switch kind {
	case 4:
		return newDifference(a, b), func(s string, at int) int {
			if second(s, at) != failed {
				return failed
			}
			return first(s, at)
		}
	case 5, 6:
		return newSequence(a, b), func(s string, at int) int {
			if at = first(s, at); at == failed {
				return failed
			}
			return second(s, at)
		}
	}
	return newChoice(a, b), func(s string, at int) int {
		if end := first(s, at); end != failed {
			return end
		}
		return second(s, at)
	}
}

// agrees reports whether the bytes made a valid grammar.
func agrees(t *testing.T, lpeg *codectest.Module, choices []byte) bool {
	g := generator{choices: choices}
	rule, body := g.pattern(4)
	known := map[[2]any]int{} // or a recursive model takes exponential time
	g.rule = func(s string, at int) int {
		if _, seen := known[[2]any{s, at}]; !seen {
			known[[2]any{s, at}] = failed // ends a left recursion that the real pattern has simplified away
			known[[2]any{s, at}] = body(s, at)
		}
		return known[[2]any{s, at}]
	}
	grammar, err := lpeg.Try(t, "P", codectest.Table{1: &rule.object})
	if err != nil {
		require.Regexp(t, "left recursive|empty loop", err.Error())
		return false
	}
	for _, subject := range []string{"", "a", "b", "c", "aa", "ab", "ba", "abc", "aab", "bab", "abab", "cbaa"} {
		var want any
		if end := g.rule(subject, 0); end != failed {
			want = int64(end + 1)
		}
		require.Equal(t, want, codectest.ToGo(lpeg.Call(t, "match", grammar[0], subject)), "%q by %v", subject, choices)
	}
	return true
}

func TestShortcutsAgreeWithThePlainDefinition(t *testing.T) {
	lpeg, random, valid := codectest.Open(t, Open), rand.NewChaCha8([32]byte{}), 0
	for range 3000 {
		choices := make([]byte, 64)
		_, _ = random.Read(choices)
		if agrees(t, lpeg, choices) {
			valid++
		}
	}
	require.Greater(t, valid, 500)
}

func FuzzMatch(f *testing.F) {
	f.Add([]byte{7, 5, 0, 0, 1, 0, 3, 0, 0, 0})
	lpeg := codectest.Open(f, Open)
	f.Fuzz(func(t *testing.T, choices []byte) { agrees(t, lpeg, choices) })
}
