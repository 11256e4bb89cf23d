// Package check finds the places where a chunk meets a difference between luanet and Lua 5.4.
// It reports only what the source shows; docs/lua.md lists them all.
package check

import (
	"cmp"
	"slices"
	"strings"

	"luanet/luabind/internal/lua/syntax"
)

// ignoreMark in a comment silences the warnings of its line.
const ignoreMark = "luanet: ignore"

// A Warning says what differs, and what to write instead.
type Warning struct {
	syntax.Span
	Message string
}

// Find returns the warnings of a chunk in source order, each at most once a line.
func Find(chunk *syntax.Chunk) []Warning {
	f := &finder{chunk: chunk, seen: map[Warning]bool{}}
	syntax.Walk(chunk.Main, func(n syntax.Node) bool {
		switch n := n.(type) {
		case *syntax.Call:
			f.call(n)
		case *syntax.Index:
			f.libraryUse(n)
		case *syntax.Assign:
			f.assignment(n)
		}
		return true
	})
	slices.SortStableFunc(f.warnings, func(a, b Warning) int { return cmp.Compare(a.Start, b.Start) })
	return f.warnings
}

type finder struct {
	chunk    *syntax.Chunk
	warnings []Warning
	seen     map[Warning]bool // by line and message
}

func (f *finder) warn(n syntax.Node, message string) {
	at := n.Where()
	key := Warning{syntax.Span{Line: at.Line}, message}
	if f.seen[key] {
		return
	}
	f.seen[key] = true
	rest := f.chunk.Source[at.Start:]
	if end := strings.IndexAny(rest, "\r\n"); end >= 0 {
		rest = rest[:end]
	}
	if !strings.Contains(rest, ignoreMark) {
		f.warnings = append(f.warnings, Warning{at, message})
	}
}

func (f *finder) assignment(s *syntax.Assign) {
	for _, target := range s.Targets {
		if libraryName(target) == "package.cpath" {
			f.warn(target, noCModules)
		}
	}
}
