package reload

import (
	"slices"

	lua "github.com/yuin/gopher-lua"

	"luanet/luabind/internal/lua/syntax"
)

// A change gives one slot a new value, if it still holds what the old text gave it.
type change struct {
	site
	was baseline
	// from and to stand for the two texts.
	from, to fingerprint
	// value is nil for a removal, and for a table that stays and has children.
	value *operand
	// children change the fields of the table that the slot holds.
	children []*change
	// wraps is the old literal, if the slot holds what a call made of it. value is then for when children cannot be applied.
	wraps *syntax.Table
	// methods has the functions that the old text gave the table whose field this is.
	methods []lua.LValue
	// order, for a list whose items have moved, has each new item.
	order *reordering
	// declares is true for a new variable. follows is an earlier change of the same slot, whose outcome this one shares.
	declares bool
	follows  *change
}

// regroups reports whether a change alters which members its table has.
func (c *change) regroups() bool {
	return c.order != nil || c.was.absent || c.value == nil && c.children == nil
}

func (c *change) edit() edit { return edit{c.place, c.from, c.to} }

// A site is a slot, with its name for the log and its place for matching.
type site struct {
	name, place string
	line        int
	isItem      bool // of a list
	slot        slot
}

// A slot is a variable, or what a path leads to from a root. A child's root is its parent's table.
type slot struct {
	kind     slotKind
	variable int
	root     *operand
	path     []*operand
}

type slotKind uint8

const (
	inVariable slotKind = iota
	inField
	inMetatable
	inResult
)

// An operand is a value that a change needs. One of its fields is set.
type operand struct {
	constant   lua.LValue
	cell       *cellNumber
	record     *int // an old one
	evaluation *evaluation
	// pick chooses among an evaluation's values, and keepAs is the record for that one, or -1.
	pick, keepAs int
}

type cellNumber struct {
	variable int // or environment
	old      bool
}

// A baseline is what the old text gave a slot. The zero baseline matches any value.
type baseline struct {
	absent   bool
	text     source
	value    *operand
	function *function
}

// A reordering rebuilds a list, if the program has left it as it was.
type reordering struct {
	was   []baseline
	items []listItem
	// doubtful has the old items that go although they may only have been edited.
	doubtful []int
	// edits are made to the items while they stand at their old positions.
	edits []*change
}

// A listItem is the item that stood at from, or else a new value.
type listItem struct {
	from  int
	value *operand
}

// An evaluation is an expression of the new text, compiled on its own.
type evaluation struct {
	origin *function
	line   int
	// calls is true if it may have effects, which a dry run must not.
	calls bool
}

func (p *plan) evaluate(e syntax.Expr) *evaluation {
	if p.evaluations[e] == nil {
		proto, _, err := p.build.program.Expression(e)
		if err != nil {
			p.err = err
			return nil
		}
		p.evaluations[e] = &evaluation{proto.Origin.(*function), e.Where().Line, contains(e, func(n syntax.Node) bool {
			call, ok := n.(*syntax.Call)
			return ok && calleeName(call) != "setmetatable"
		})}
	}
	return p.evaluations[e]
}

func (p *plan) newOperand(value source) *operand {
	if constant := constantOf(value.expr); constant != nil {
		return &operand{constant: constant}
	}
	return &operand{evaluation: p.evaluate(value.expr), pick: value.pick, keepAs: p.new.recordOf(value)}
}

func (p *plan) oldOperand(value source) *operand {
	if constant := constantOf(value.expr); constant != nil {
		return &operand{constant: constant}
	}
	number := p.old.recordOf(value)
	return &operand{record: &number}
}

func (p *plan) baselineOf(old source) baseline {
	if node, isFunction := old.expr.(*syntax.Function); isFunction {
		return baseline{function: p.from.functions[p.old.functionNumber[node]]}
	}
	return baseline{text: old, value: p.oldOperand(old)}
}

func (p *plan) oldSlot(b *binding) slot { return slotOf(b, p.old, true, p.oldOperand) }

func (p *plan) newSlot(b *binding) slot { return slotOf(b, p.new, false, p.newOperand) }

func slotOf(b *binding, s *side, old bool, operandOf func(source) *operand) slot {
	if b.variable != nil {
		return slot{kind: inVariable, variable: s.variableNumber[b.variable]}
	} else if b.target == nil {
		return slot{kind: inResult}
	}
	cellOf := func(local *syntax.Local) *operand {
		number, isTop := s.variableNumber[local]
		if !isTop {
			number = environment
		}
		return &operand{cell: &cellNumber{number, old}}
	}
	found := slot{kind: inField}
	root, keys := splitPath(b.target)
	switch name, named := root.(*syntax.Name); {
	case !named:
		found.root = operandOf(source{expr: root})
	case name.Local != nil && keys != nil:
		found.root = cellOf(name.Local)
	default:
		found.root, found.path = cellOf(name.Env), []*operand{{constant: lua.LString(name.Name)}}
	}
	for _, key := range keys {
		found.path = append(found.path, operandOf(source{expr: key}))
	}
	return found
}

func (p *plan) same(old, value source) bool {
	return old.pick == value.pick && p.old.shallow.of(old.expr) == p.new.shallow.of(value.expr) && p.functionsPair(old.expr, value.expr)
}

// carry keeps the records of an expression that is the same on both sides.
func (p *plan) carry(old, value source) {
	if p.carryOne(old, value) {
		before, oldMetatable := tableOf(old.expr)
		after, metatable := tableOf(value.expr)
		if wrapped := wrappedBy(old.expr); wrapped != nil {
			p.carry(source{expr: wrapped}, source{expr: wrappedBy(value.expr)})
		}
		if before == nil || after == nil {
			return
		}
		for i, field := range before.Fields {
			p.carry(source{expr: field.Key}, source{expr: after.Fields[i].Key})
			p.carry(source{expr: field.Value}, source{expr: after.Fields[i].Value})
		}
		p.carry(source{expr: oldMetatable}, source{expr: metatable})
	}
}

func (p *plan) carryOne(old, value source) bool {
	from, to := p.old.recordOf(old), p.new.recordOf(value)
	if from >= 0 && to >= 0 {
		p.carried = append(p.carried, [2]int{from, to})
	}
	return from >= 0 && to >= 0
}

func (p *plan) carryPath(old, target syntax.Expr) {
	oldRoot, oldKeys := splitPath(old)
	root, keys := splitPath(target)
	p.carryOne(source{expr: oldRoot}, source{expr: root})
	for i := range min(len(oldKeys), len(keys)) {
		p.carryOne(source{expr: oldKeys[i]}, source{expr: keys[i]})
	}
}

func (p *plan) removal(at site, old source) *change {
	at.line = 0
	return &change{site: at, was: p.baselineOf(old)}
}

// compare returns the change that takes a slot from one text to the other, or nil.
func (p *plan) compare(at site, old, value source) *change {
	if p.same(old, value) {
		p.carry(old, value)
		return nil
	}
	c := &change{site: at, was: p.baselineOf(old), from: p.old.deep.of(old.expr), to: p.new.deep.of(value.expr)}
	if old.pick+value.pick == 0 && p.sameWrapper(old.expr, value.expr) {
		before, after := wrappedBy(old.expr), wrappedBy(value.expr)
		p.carryOne(old, value)
		if inner := p.compare(at, source{expr: before}, source{expr: after}); inner != nil {
			c.children, c.wraps, c.value = inner.children, before, p.newOperand(value)
			p.wrappers[value.expr] = true
			return c
		}
		return nil
	}
	before, oldMetatable := tableOf(old.expr)
	after, metatable := tableOf(value.expr)
	if before == nil || after == nil || old.pick+value.pick > 0 {
		c.value = p.newOperand(value)
		return c
	}
	p.carryOne(old, value)
	c.children = slices.Concat(p.compareItems(at, before, after), p.compareFields(at, before, after))
	inner := site{name: "the metatable of " + at.name, place: at.place + "()", line: at.line, slot: slot{kind: inMetatable}}
	c.children = append(c.children, p.compare(inner, source{expr: oldMetatable}, source{expr: metatable}))
	if c.children = slices.DeleteFunc(c.children, func(child *change) bool { return child == nil }); len(c.children) == 0 {
		return nil
	}
	return c
}

// sameWrapper reports whether two calls differ in nothing but the literal that they wrap.
func (p *plan) sameWrapper(old, e syntax.Expr) bool {
	before, after := wrappedBy(old), wrappedBy(e)
	if before == nil || after == nil {
		return false
	}
	was, is := old.(*syntax.Call), e.(*syntax.Call)
	return p.old.calleeOf(was) == p.new.calleeOf(is) && slices.EqualFunc(was.Args, is.Args, func(a, b syntax.Expr) bool {
		return a == syntax.Expr(before) && b == syntax.Expr(after) || p.same(source{expr: a}, source{expr: b})
	})
}
