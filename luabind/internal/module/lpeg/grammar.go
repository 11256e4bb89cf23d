package lpeg

import (
	"math"
	"unicode/utf8"

	lua "github.com/yuin/gopher-lua"

	"luanet/luabind/internal/lua/vm"
)

const (
	maxRules  = 1000
	unbounded = math.MaxInt
)

// A walk is a recursion over a pattern.
type walk struct {
	L     *lua.LState
	depth int
}

func (w *walk) enter() {
	if w.depth++; w.depth > maxDepth {
		vm.Raise(w.L, "pattern too deep (over %d levels)", maxDepth)
	}
}

func ruleName(key lua.LValue) string {
	if name, ok := vm.ToString(key); ok {
		return name
	}
	return "(a " + vm.TypeName(key) + ")"
}

// A linker closes a grammar. It copies the open nodes of the rules, with calls in place of references.
type linker struct {
	walk
	calls  map[lua.LValue]*node // by rule name
	copies map[*node]*node
	// copied lists the new nodes, each with the call of the rule that it was first found in.
	copied  [][2]*node
	entered map[*node]bool // calls whose head is being worked out
	// unsettled has the new nodes that findSettled has yet to see.
	unsettled map[*node]bool
}

func newGrammar(L *lua.LState, rules *lua.LTable) *node {
	l := linker{
		walk: walk{L: L}, calls: map[lua.LValue]*node{}, copies: map[*node]*node{},
		entered: map[*node]bool{}, unsettled: map[*node]bool{},
	}
	rules = vm.Shown(L, rules)
	first := vm.Integer(1)
	start := first
	if name, named := vm.ToString(vm.Get(rules, first)); named {
		if start = vm.Get(rules, first); vm.Get(rules, start) != lua.LNil && asPattern(vm.Get(rules, start)) == nil {
			vm.Raise(L, "initial rule '%s' is not a pattern", name)
		}
	}
	if vm.Get(rules, start) == lua.LNil {
		vm.Raise(L, "grammar has no initial rule")
	}
	var calls []*node
	vm.ForEach(rules, func(key, value lua.LValue) {
		if key == first && start != first {
			return
		}
		body := asPattern(value)
		if body == nil {
			vm.Raise(L, "rule '%s' is not a pattern", ruleName(key))
		}
		l.calls[key] = allocate(node{op: opCall, a: body, values: []lua.LValue{key}})
		if calls = append(calls, l.calls[key]); len(calls) > maxRules {
			vm.Raise(L, "grammar has too many rules (over %d)", maxRules)
		}
	})
	for _, call := range calls {
		call.a = l.bind(call.a, call)
	}
	for _, call := range calls {
		l.headOf(call)
	}
	for _, pair := range l.copied {
		n, rule := pair[0], pair[1]
		if l.headOf(n); n.op == opRepeat && n.max == unbounded && n.a.nullable {
			vm.Raise(L, "empty loop in rule '%s'", ruleName(rule.values[0]))
		}
	}
	for _, pair := range l.copied {
		l.settled(pair[0])
	}
	l.settled(l.calls[start])
	return l.calls[start]
}

// asPattern returns nil unless value is a pattern already, as a rule must be.
func asPattern(value lua.LValue) *node {
	n, _ := vm.ToObject[*node](value)
	return n
}

func (l *linker) bind(n, rule *node) *node {
	if n == nil || !n.open {
		return n
	}
	if n.op == opReference {
		call := l.calls[n.values[0]]
		if call == nil {
			vm.Raise(l.L, "rule '%s' undefined in given grammar", ruleName(n.values[0]))
		}
		return call
	}
	if l.copies[n] == nil {
		l.enter()
		bound := allocate(*n)
		bound.open, bound.head, bound.a, bound.b = false, head{}, l.bind(n.a, rule), l.bind(n.b, rule)
		l.copies[n], l.copied = bound, append(l.copied, [2]*node{bound, rule})
		l.depth--
	}
	return l.copies[n]
}

// headOf comes back to a rule only if the rule can call itself without consuming input.
func (l *linker) headOf(n *node) head {
	if !n.known {
		if n.op == opCall {
			if l.entered[n] {
				vm.Raise(l.L, "rule '%s' may be left recursive", ruleName(n.values[0]))
			}
			l.entered[n] = true
		}
		l.enter()
		n.findHead(l.headOf)
		l.unsettled[n] = true
		l.depth--
	}
	return n.head
}

func (l *linker) settled(n *node) bool {
	if l.unsettled[n] {
		delete(l.unsettled, n)
		l.enter()
		n.findSettled(l.settled)
		l.depth--
	}
	return n.settled
}

// refuseOpen raises if n refers to a rule that no grammar has supplied.
func refuseOpen(L *lua.LState, n *node) {
	for n.open {
		switch {
		case n.op == opReference:
			vm.Raise(L, "rule '%s' used outside a grammar", ruleName(n.values[0]))
		case n.a.open:
			n = n.a
		default:
			n = n.b
		}
	}
}

// A measure finds the one length that all matches of a pattern have, for looking behind.
type measure struct {
	walk
	lengths  map[*node]int
	captures bool
}

const variable = -1

func (m *measure) length(n *node) int {
	if length, seen := m.lengths[n]; seen {
		return length
	}
	m.enter()
	m.lengths[n] = variable // as it is, if the walk comes back to n
	length := variable
	switch n.op {
	case opSet:
		length = 1
		if n.isFalse() {
			length = 0
		}
	case opLiteral:
		length = len(n.text)
	case opSkip:
		length = n.min
	case opCodePoint:
		if encodedLength(n.min) == encodedLength(n.max) {
			length = encodedLength(n.min)
		}
	case opSequence:
		if a, b := m.length(n.a), m.length(n.b); a != variable && b != variable {
			length = min(a+b, vm.MaxString)
		}
	case opChoice:
		if a := m.length(n.a); a == m.length(n.b) {
			length = a
		}
	case opAnd, opNot, opBehind:
		m.length(n.a)
		length = 0
	case opCall, opCapture:
		length = m.length(n.a)
	}
	m.captures = m.captures || n.op == opCapture || n.op == opMatchTime
	m.lengths[n] = length
	m.depth--
	return length
}

// encodedLength is utf8.RuneLen that takes surrogates too.
func encodedLength(codePoint int) int {
	if length := utf8.RuneLen(rune(codePoint)); length > 0 {
		return length
	}
	return 3
}
