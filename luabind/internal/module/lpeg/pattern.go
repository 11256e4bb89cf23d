// Package lpeg is the module lpeg, with the API of LPeg 1.1.
//
// A pattern is a graph of nodes that never change once built, so patterns share their
// parts, and matching walks the graph with no compile step. Each node knows the bytes
// that it can start with, which settles most choices without backtracking.
package lpeg

import (
	lua "github.com/yuin/gopher-lua"
)

// maxDepth bounds the nodes that one walk may be inside, and so the Go stack.
const maxDepth = 200_000

type operation uint8

const (
	opSet       operation = iota // one byte of first
	opLiteral                    // text
	opSkip                       // min bytes
	opCodePoint                  // UTF-8 for min to max
	opSequence                   // a, then b
	opChoice                     // a, or else b
	opRepeat                     // a, from min to max times
	opAnd
	opNot
	opBehind    // a, starting min bytes back
	opReference // the rule named values[0] of a grammar yet to come
	opCall      // a, the rule named values[0]
	opMatchTime // a, then the function values[0]
	opCapture
)

type node struct {
	op      operation
	capture captureKind
	// open is set while the node holds an opReference.
	open bool
	head
	a, b     *node
	min, max int
	text     string
	values   []lua.LValue
	// object is the node as Lua and the sweep see it.
	object lua.LUserData
}

// References shows the sweep the node's Lua values and its parts.
func (n *node) References(visit func(lua.LValue)) {
	for _, value := range n.values {
		visit(value)
	}
	if n.text != "" {
		visit(lua.LString(n.text))
	}
	for _, part := range [...]*node{n.a, n.b} {
		if part != nil {
			visit(&part.object)
		}
	}
}

// HeldBytes makes a node vm.Sized, beyond what any userdata takes.
func (n *node) HeldBytes() int { return nodeCost / 2 }

func allocate(parts node) *node {
	n := &parts
	n.object = lua.LUserData{Value: n, Metatable: lua.LNil}
	return n
}

// build completes a node whose parts are complete.
func build(parts node) *node {
	n := allocate(parts)
	n.open = n.op == opReference || n.a != nil && n.a.open || n.b != nil && n.b.open
	n.findHead(func(part *node) head { return part.head })
	n.findSettled(func(part *node) bool { return part.settled })
	return n
}

func newSet(set byteSet) *node { return build(node{op: opSet, head: head{first: set}}) }

func newLiteral(text string) *node {
	n := build(node{op: opLiteral, text: text})
	if len(text) == 1 {
		n.op = opSet
	}
	return n
}

// newSkip matches count bytes, or for a negative count only where fewer are left.
func newSkip(count int) *node {
	switch {
	case count < 0:
		return build(node{op: opNot, a: newSkip(-count)})
	case count == 0:
		return newLiteral("")
	case count == 1:
		return newSet(allBytes)
	}
	return build(node{op: opSkip, min: count})
}

func (n *node) isEmpty() bool { return n.op == opLiteral && n.text == "" }
func (n *node) isFalse() bool { return n.op == opSet && n.first == byteSet{} }

func newSequence(a, b *node) *node {
	switch {
	case a.isFalse() || b.isEmpty():
		return a
	case a.isEmpty():
		return b
	}
	return build(node{op: opSequence, a: a, b: b})
}

func newChoice(a, b *node) *node {
	switch {
	case a.op == opSet && b.op == opSet:
		return newSet(a.first.union(b.first))
	case a.isEmpty() || b.isFalse():
		return a
	case a.isFalse():
		return b
	}
	return build(node{op: opChoice, a: a, b: b})
}

func newDifference(a, b *node) *node {
	if a.op == opSet && b.op == opSet {
		return newSet(a.first.intersection(b.first.complement()))
	}
	return newSequence(build(node{op: opNot, a: b}), a)
}
