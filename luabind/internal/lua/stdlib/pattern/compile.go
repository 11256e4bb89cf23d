// Package pattern compiles and runs Lua's string patterns.
package pattern

import (
	"fmt"
	"strings"
)

// maxCaptures is the most captures that a pattern may have.
const maxCaptures = 32

type kind uint8

const (
	literal  kind = iota // text
	single               // one byte of set
	optional             // set?
	greedy               // set*, or set+ with least 1
	lazy                 // set-
	opening              // the start of a capture
	closing
	backReference
	balanced // from text[0] to its matching text[1]
	frontier
	atEnd
	// A malformed step has its complaint in text. As in Lua, only a match that reaches it fails.
	malformed
)

type step struct {
	kind    kind
	capture uint8
	least   uint8
	// final marks a greedy step after which giving bytes back cannot help.
	final bool
	set   *byteSet
	next  *step // after a repetition, what must take the next byte, or nil
	text  string
}

// A Pattern is a list of steps. It never changes, so services share it.
type Pattern struct {
	source     string
	steps      []step
	anchored   bool
	captures   int
	positions  uint32 // a bit for each () capture
	unfinished uint32 // and for each that is never closed
	lead       *step  // what every match starts with, or nil
}

// Anchored reports whether the pattern starts with ^.
func (p *Pattern) Anchored() bool { return p.anchored }

// Captures returns how many captures the pattern has.
func (p *Pattern) Captures() int { return p.captures }

// IsPosition reports whether capture i is written ().
func (p *Pattern) IsPosition(i int) bool { return p.positions>>i&1 != 0 }

// IsPlain reports whether source has no byte with a special meaning to string.find.
func IsPlain(source string) bool {
	for _, c := range []byte(source) {
		if specials.has(c) {
			return false
		}
	}
	return true
}

type compiler struct {
	*Pattern
	rest    string
	open    []uint8 // captures that wait for their )
	pending []byte  // literal bytes that are not yet a step
}

// Compile accepts any text; a fault in it is reported by the match that reaches it.
func Compile(source string) *Pattern {
	c := compiler{Pattern: &Pattern{source: source}}
	c.rest, c.anchored = strings.CutPrefix(source, "^")
	for c.rest != "" {
		c.next()
	}
	for _, index := range c.open {
		c.unfinished |= 1 << index
	}
	c.flush()
	c.analyse()
	return c.Pattern
}

func (c *compiler) flush() {
	if len(c.pending) > 0 {
		c.steps, c.pending = append(c.steps, step{kind: literal, text: string(c.pending)}), c.pending[:0]
	}
}

// add appends a step that took size bytes of the source.
func (c *compiler) add(s step, size int) {
	c.flush()
	c.steps, c.rest = append(c.steps, s), c.rest[size:]
}

func (c *compiler) fail(complaint string) {
	c.add(step{kind: malformed, text: complaint}, len(c.rest))
}

func (c *compiler) next() {
	switch rest := c.rest; {
	case rest[0] == '(':
		c.openCapture()
	case rest[0] == ')' && len(c.open) == 0:
		c.fail("invalid pattern capture")
	case rest[0] == ')':
		last := len(c.open) - 1
		c.add(step{kind: closing, capture: c.open[last]}, 1)
		c.open = c.open[:last]
	case rest == "$":
		c.add(step{kind: atEnd}, 1)
	case rest == "%":
		c.fail("malformed pattern (ends with '%')")
	case rest[0] == '%':
		c.escape()
	case rest[0] == '.':
		c.repeatable(&everyByte, 1)
	case rest[0] == '[':
		if set, size := c.bracket(rest); set != nil {
			c.repeatable(set, size)
		}
	default:
		c.exact(rest[0], 1)
	}
}

func (c *compiler) openCapture() {
	if c.captures == maxCaptures {
		c.fail("too many captures")
		return
	}
	index := uint8(c.captures)
	c.captures++
	if strings.HasPrefix(c.rest, "()") {
		c.positions |= 1 << index
	}
	c.open = append(c.open, index)
	c.add(step{kind: opening, capture: index}, 1)
}

func (c *compiler) escape() {
	switch letter, tail := c.rest[1], c.rest[2:]; {
	case letter == 'b' && len(tail) < 2:
		c.fail("malformed pattern (missing arguments to '%b')")
	case letter == 'b':
		c.add(step{kind: balanced, text: tail[:2]}, 4)
	case letter == 'f' && !strings.HasPrefix(tail, "["):
		c.fail("missing '[' after '%f' in pattern")
	case letter == 'f':
		if set, size := c.bracket(tail); set != nil {
			c.add(step{kind: frontier, set: set}, 2+size)
		}
	case '0' <= letter && letter <= '9':
		if index := letter - '1'; int(index) >= c.captures || strings.IndexByte(string(c.open), index) >= 0 {
			c.fail(fmt.Sprintf("invalid capture index %%%c in pattern", letter))
		} else {
			c.add(step{kind: backReference, capture: index}, 2)
		}
	case classes[letter] != nil:
		c.repeatable(classes[letter], 2)
	default:
		c.exact(letter, 2)
	}
}

func (c *compiler) bracket(source string) (*byteSet, int) {
	set, size := parseBracket(source)
	if set == nil {
		c.fail("malformed pattern (missing ']')")
	}
	return set, size
}

func (c *compiler) exact(b byte, size int) {
	if size < len(c.rest) && quantifiers.has(c.rest[size]) {
		c.repeatable(setOf(string([]byte{b})), size)
	} else {
		c.pending, c.rest = append(c.pending, b), c.rest[size:]
	}
}

func (c *compiler) repeatable(set *byteSet, size int) {
	switch c.rest[size:min(size+1, len(c.rest))] {
	case "?":
		c.add(step{kind: optional, set: set}, size+1)
	case "*":
		c.add(step{kind: greedy, set: set}, size+1)
	case "+":
		c.add(step{kind: greedy, set: set, least: 1}, size+1)
	case "-":
		c.add(step{kind: lazy, set: set}, size+1)
	default:
		c.add(step{kind: single, set: set}, size)
	}
}

// analyse finds where a search may skip ahead, and where it need not go back.
func (p *Pattern) analyse() {
	p.lead = required(p.steps)
	for i := range p.steps {
		if s := &p.steps[i]; s.kind == greedy || s.kind == lazy {
			s.next = required(p.steps[i+1:])
			s.final = s.next != nil && !s.next.mayStartIn(s.set)
		}
	}
}

// required returns the step that must take the next byte, or nil if that is not certain.
func required(steps []step) *step {
	for i := range steps {
		switch s := &steps[i]; {
		case s.kind == literal || s.kind == single || s.least > 0:
			return s
		case s.kind != opening && s.kind != closing:
			return nil
		}
	}
	return nil
}

func (s *step) mayStartIn(set *byteSet) bool {
	if s.kind == literal {
		return set.has(s.text[0])
	}
	return set.overlaps(s.set)
}
