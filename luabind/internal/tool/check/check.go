// Package check finds the places where a chunk meets a difference between luanet and Lua 5.4.
// It reports only what the source shows; docs/lua.md lists them all.
package check

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"luanet/luabind/internal/lua/compiler"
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
	f := &finder{Arithmetic: compiler.StudyArithmetic(chunk), chunk: chunk, seen: map[Warning]bool{}}
	syntax.Walk(chunk.Main, func(n syntax.Node) bool {
		switch n := n.(type) {
		case *syntax.Binary:
			f.operation(n)
		case *syntax.Call:
			f.call(n)
		case *syntax.Index:
			f.libraryUse(n)
		case *syntax.Assign:
			f.assignment(n)
		case *syntax.While, *syntax.Repeat, *syntax.NumericFor, *syntax.GenericFor:
			f.loopEnd = max(f.loopEnd, n.Where().End)
		}
		return true
	})
	slices.SortStableFunc(f.warnings, func(a, b Warning) int { return cmp.Compare(a.Start, b.Start) })
	return f.warnings
}

type finder struct {
	compiler.Arithmetic
	chunk    *syntax.Chunk
	loopEnd  int // a node that starts before this offset is inside a loop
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

func (f *finder) operation(e *syntax.Binary) {
	switch e.Op {
	case syntax.Concat:
		f.shownAsText(e.Left, e.Right)
	case syntax.FloorDiv:
		if divisor, ok := e.Right.(*syntax.Float); ok && divisor.Value == 0 {
			f.warn(e, "// by 0.0 may raise an error, as it does for integers; write math.floor(a / b)")
		}
	case syntax.Equal, syntax.NotEqual:
		if isWideFloat(e.Left) || isWideFloat(e.Right) {
			f.warn(e, "a float of 2^53 or more never equals an integer; write it as an integer, such as 1 << 53")
		}
	case syntax.Add, syntax.Sub, syntax.Mul:
		if isWideInteger(e.Left) && isWholeFloat(e.Right) || isWholeFloat(e.Left) && isWideInteger(e.Right) {
			f.warn(e, "a 64-bit integer with a whole float stays an integer, and may wrap around; divide it by 1 first")
		}
	}
}

func (f *finder) shownAsText(values ...syntax.Expr) {
	for _, e := range values {
		if literal, ok := e.(*syntax.Float); f.IsFloat(e) && (!ok || isWholeFloat(literal)) {
			f.warn(e, `a whole float is written without ".0"; choose its form with string.format`)
		}
	}
}

func (f *finder) assignment(s *syntax.Assign) {
	for i, target := range s.Targets {
		if libraryName(target) == "package.cpath" {
			f.warn(target, noCModules)
		}
		if name, ok := target.(*syntax.Name); ok && i < len(s.Values) && s.Start < f.loopEnd && f.growsInexactly(name.Local, s.Values[i]) {
			f.warn(s, "this product becomes a rounded float beyond 2^53; write a * b | 0 if it must stay an integer")
		}
	}
}

// growsInexactly reports whether a value is n * something, for an n that began as an integer.
func (f *finder) growsInexactly(n *syntax.Local, value syntax.Expr) bool {
	product, ok := value.(*syntax.Binary)
	if n == nil || !ok || product.Op != syntax.Mul || f.IsExact(product) || f.IsFloat(product) {
		return false
	}
	_, beganWhole := n.Value.(*syntax.Integer)
	return beganWhole && slices.ContainsFunc([]syntax.Expr{product.Left, product.Right}, func(factor syntax.Expr) bool {
		name, ok := factor.(*syntax.Name)
		return ok && name.Local == n
	})
}

func isWholeFloat(e syntax.Expr) bool {
	literal, ok := e.(*syntax.Float)
	return ok && literal.Value == math.Trunc(literal.Value) && literal.Value < 1<<53
}

func isWideInteger(e syntax.Expr) bool {
	if literal, ok := e.(*syntax.Integer); ok {
		return literal.Value >= 1<<53 || literal.Value <= -1<<53
	}
	name := libraryName(e)
	return name == "math.maxinteger" || name == "math.mininteger"
}

// isWideFloat reports whether e is a float literal or a power of two that a 64-bit integer could equal.
func isWideFloat(e syntax.Expr) bool {
	switch e := e.(type) {
	case *syntax.Float:
		return e.Value >= 1<<53 && e.Value < 1<<63
	case *syntax.Binary:
		base, _ := e.Left.(*syntax.Integer)
		exponent, _ := e.Right.(*syntax.Integer)
		return e.Op == syntax.Pow && base != nil && exponent != nil && base.Value == 2 && exponent.Value >= 53 && exponent.Value < 63
	}
	return false
}
