package lpeg

import (
	"slices"
	"strings"

	lua "github.com/yuin/gopher-lua"

	"luanet/luabind/internal/lua/codec"
	"luanet/luabind/internal/lua/vm"
)

const (
	maxCaptureNesting = 200
	// maxIndex bounds the number of an argument or of a captured value.
	maxIndex = 1<<15 - 1

	tableCost, valueCost = 96, 32 // bytes
)

// A captureKind says how a capture makes its values. What it needs is in the node's values, min or text.
type captureKind uint8

const (
	captureSimple captureKind = iota
	captureConstant
	capturePosition
	captureArgument
	captureBack
	captureGroup
	captureNamed
	captureTable
	captureSubstitution
	captureString
	captureNumbered
	captureQuery
	captureFunction
	captureFold
	captureAccumulator
)

// A record is a capture that has matched. Those inside it are from first up to itself.
type record struct {
	node       *node
	first      int
	start, end int
}

func (m *matcher) text(r record) string { return m.subject[r.start:r.end] }

func (m *matcher) captured(r record) lua.LValue {
	return lua.LString(vm.Part(m.L, m.text(r), len(m.subject)))
}

// outermost appends, in order, the records from first to before end that are inside no other of them.
func (m *matcher) outermost(list []int, first, end int) []int {
	for i := end - 1; i >= first; i = m.records[i].first - 1 {
		list = append(list, i)
	}
	slices.Reverse(list)
	return list
}

func (m *matcher) children(list []int, index int) []int {
	return m.outermost(list, m.records[index].first, index)
}

// pushRange pushes the values of a run of records. Like all that push, it returns their count.
func (m *matcher) pushRange(first, end int) (count int) {
	var room [8]int
	for _, index := range m.outermost(room[:0], first, end) {
		count += m.push(index)
	}
	return count
}

// pushInside pushes the values captured inside a record, or its text if there are none.
func (m *matcher) pushInside(index int) int {
	r := m.records[index]
	if count := m.pushRange(r.first, index); count > 0 {
		return count
	}
	return vm.Return(m.L, m.captured(r))
}

// popFirst removes count values, at least one, and returns the first.
func (m *matcher) popFirst(count int) lua.LValue {
	first := m.L.Get(-count)
	m.L.SetTop(m.L.GetTop() - count)
	return first
}

func (m *matcher) push(index int) int {
	if m.nesting++; m.nesting > maxCaptureNesting {
		vm.Raise(m.L, "subcapture nesting too deep (over %d) at byte %d", maxCaptureNesting, m.records[index].start+1)
	}
	m.Step(m.L)
	count := m.evaluate(index)
	m.nesting--
	return count
}

func (m *matcher) evaluate(index int) int {
	L, r := m.L, m.records[index]
	switch n := r.node; n.capture {
	case captureSimple:
		return vm.Return(L, m.captured(r)) + m.pushRange(r.first, index)
	case captureConstant:
		return vm.Return(L, n.values...)
	case capturePosition:
		return vm.Return(L, vm.Integer(int64(r.start+1)))
	case captureArgument:
		if initArg+n.min > m.args {
			vm.Raise(L, "reference to absent extra argument #%d", n.min)
		}
		return vm.Return(L, vm.Arg(L, initArg+n.min))
	case captureBack:
		return m.pushInside(m.findGroup(index, n.values[0]))
	case captureGroup:
		return m.pushInside(index)
	case captureTable:
		return m.pushTable(index)
	case captureSubstitution:
		return codec.PushBytes(L, m.substitute(index))
	case captureString:
		return codec.PushBytes(L, m.expand(index))
	case captureNumbered:
		return m.pushNumbered(index, n.min)
	case captureQuery:
		if value := vm.Index(L, n.values[0], m.popFirst(m.pushInside(index))); value != lua.LNil {
			return vm.Return(L, value)
		}
	case captureFunction:
		base := L.GetTop()
		count := m.pushInside(index)
		L.Insert(n.values[0], base+1)
		vm.Call(L, count, lua.MultRet)
		return L.GetTop() - base
	case captureFold:
		return m.pushFold(index)
	case captureAccumulator:
		if L.GetTop() <= m.base {
			vm.Raise(L, "no previous value for accumulator capture")
		}
		m.combine(n.values[0], m.pushInside(index))
	}
	return 0
}

// combine replaces the top count values, and the one below them, with fn's result for them all.
func (m *matcher) combine(fn lua.LValue, count int) {
	m.L.Insert(fn, m.L.GetTop()-count)
	vm.Call(m.L, 1+count, 1)
}

// findGroup goes back over the captures that are complete at index, and not inside another such.
func (m *matcher) findGroup(index int, name lua.LValue) int {
	for i := index - 1; i >= 0; i = m.records[i].first - 1 {
		if n := m.records[i].node; n.capture == captureNamed && vm.Equal(m.L, n.values[0], name) {
			return i
		}
		m.Step(m.L)
	}
	return vm.Raise(m.L, "back reference '%s' not found", ruleName(name))
}

func (m *matcher) pushTable(index int) int {
	var room [8]int
	children := m.children(room[:0], index)
	t, length := vm.NewTable(len(children), 0), int64(0)
	vm.Charge(m.L, tableCost+valueCost*len(children))
	vm.Return(m.L, t)
	for _, child := range children {
		if n := m.records[child].node; n.capture == captureNamed {
			vm.Set(t, n.values[0], m.popFirst(m.pushInside(child)))
			continue
		}
		count := m.push(child)
		base := m.L.GetTop() - count
		for _, value := range vm.Args(m.L)[base:] {
			length++
			vm.SetInt(t, length, value)
		}
		m.L.SetTop(base)
	}
	return 1
}

func (m *matcher) pushNumbered(index, wanted int) int {
	if wanted == 0 {
		return 0
	}
	count := m.pushInside(index)
	if count < wanted {
		vm.Raise(m.L, "no capture '%d'", wanted)
	}
	value := m.L.Get(wanted - count - 1)
	m.popFirst(count)
	return vm.Return(m.L, value)
}

func (m *matcher) pushFold(index int) int {
	children, count := m.children(nil, index), 0
	if len(children) > 0 {
		count = m.push(children[0])
	}
	if count == 0 {
		vm.Raise(m.L, "no initial value for fold capture")
	}
	vm.Return(m.L, m.popFirst(count))
	for _, child := range children[1:] {
		m.combine(m.records[index].node.values[0], m.push(child))
	}
	return 1
}

// firstText returns a record's first value, which must be text, if it has one.
func (m *matcher) firstText(index int, role string) (string, bool) {
	if m.records[index].node.capture == captureAccumulator {
		vm.Raise(m.L, "invalid context for an accumulator capture")
	}
	count := m.push(index)
	if count == 0 {
		return "", false
	}
	value := m.popFirst(count)
	text, ok := vm.ToString(value)
	if !ok {
		vm.Raise(m.L, "invalid %s value (a %s)", role, vm.TypeName(value))
	}
	return text, true
}

func (m *matcher) appendText(out []byte, text string) []byte {
	return vm.AppendText(m.L, out, text)
}

func (m *matcher) substitute(index int) []byte {
	r := m.records[index]
	out, copied := make([]byte, 0, r.end-r.start), r.start
	var room [8]int
	for _, child := range m.children(room[:0], index) {
		if replacement, ok := m.firstText(child, "replacement"); ok {
			out = m.appendText(m.appendText(out, m.subject[copied:m.records[child].start]), replacement)
			copied = m.records[child].end
		}
	}
	return m.appendText(out, m.subject[copied:r.end])
}

// numbered lists the records behind %0 to %9: those inside a simple capture have numbers of their own.
func (m *matcher) numbered(list []int, index int) []int {
	list = append(list, index)
	for _, child := range m.children(nil, index) {
		if len(list) > 9 {
			break
		}
		if m.records[child].node.capture == captureSimple {
			list = m.numbered(list, child)
		} else {
			list = append(list, child)
		}
	}
	return list
}

func (m *matcher) expand(index int) (out []byte) {
	var numbered []int
	for template := m.records[index].node.text; template != ""; {
		plain, rest, _ := strings.Cut(template, "%")
		if out = m.appendText(out, plain); rest == "" {
			break
		}
		mark := rest[0]
		if template = rest[1:]; mark < '0' || mark > '9' {
			out = append(out, mark)
			continue
		}
		if numbered == nil {
			numbered = m.numbered(nil, index)
		}
		out = m.appendText(out, m.numberedText(numbered, int(mark-'0')))
	}
	return out
}

func (m *matcher) numberedText(numbered []int, number int) string {
	if number >= len(numbered) {
		vm.Raise(m.L, "invalid capture index (%d)", number)
	}
	if r := m.records[numbered[number]]; number == 0 || r.node.capture == captureSimple {
		return m.text(r)
	}
	text, ok := m.firstText(numbered[number], "capture")
	if !ok {
		vm.Raise(m.L, "no values in capture index %d", number)
	}
	return text
}
