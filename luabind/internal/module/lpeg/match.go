package lpeg

import (
	"strings"
	"unicode/utf8"

	lua "github.com/yuin/gopher-lua"

	"luanet/luabind/internal/lua/vm"
)

const (
	failed          = -1
	defaultMaxCalls = 400
	maxRecords      = 1 << 24
	// These stand on the stack of lpeg.match before the extra arguments.
	subjectArg, initArg = 2, 3
)

// settings belong to one service.
type settings struct {
	metatable *lua.LTable
	maxCalls  int
	// waiting is the depth of all matches that are inside a callback, whose Go stacks a new match may add to.
	waiting int
}

type matcher struct {
	L        *lua.LState
	settings *settings
	subject  string
	// records lists the captures so far, each after those inside it.
	records      []record
	calls, depth int
	outer        int // the part of depth that is other matches'
	args         int // how many arguments lpeg.match has
	base         int // where the values of the captures being evaluated begin on the stack
	nesting      int // of the captures being evaluated
	vm.Pacer
	object lua.LUserData
}

// References shows the sweep what match-time captures have returned.
func (m *matcher) References(visit func(lua.LValue)) {
	for _, r := range m.records {
		visit(&r.node.object)
	}
}

const recordBytes = 32

// HeldBytes makes a matcher vm.Sized.
func (m *matcher) HeldBytes() int { return recordBytes * len(m.records) }

func match(L *lua.LState) int {
	pattern := checkPattern(L, 1)
	refuseOpen(L, pattern)
	L.Replace(1, pattern.lua(L))
	m := &matcher{L: L, settings: vm.Local[settings](vm.RuntimeOf(L)), subject: vm.CheckString(L, subjectArg), args: L.GetTop()}
	length, start := int64(len(m.subject)), vm.Opt(L, initArg, vm.CheckInteger, 1)
	if start <= 0 {
		start = max(start, -length) + length + 1
	}
	m.depth, m.outer = m.settings.waiting, m.settings.waiting
	m.object = lua.LUserData{Value: m, Metatable: lua.LNil}
	L.Push(&m.object)
	end := m.run(pattern, int(min(start-1, length)), false)
	if end == failed {
		return vm.Return(L, lua.LNil)
	}
	m.base = L.GetTop()
	if count := m.pushRange(0, len(m.records)); count > 0 {
		return count
	}
	return vm.PushInteger(L, int64(end+1))
}

// run returns where a match of n ends, or failed. After a failure, whoever goes on drops
// the new records. In a rule's tail, a call takes the rule's place and needs no stack.
func (m *matcher) run(n *node, at int, tail bool) int {
	subject := m.subject
	for {
		switch n.op {
		case opSet:
			return after(at < len(subject) && n.first.has(subject[at]), at+1)
		case opLiteral:
			return after(strings.HasPrefix(subject[at:], n.text), at+len(n.text))
		case opSkip:
			return after(n.min <= len(subject)-at, at+n.min)
		case opCodePoint:
			codePoint, size := decodeCodePoint(subject[at:])
			return after(n.min <= codePoint && codePoint <= n.max, at+size)
		case opSequence:
			if at = m.descend(n.a, at, false); at == failed {
				return failed
			}
			n = n.b
		case opChoice:
			if !n.a.admits(subject, at) {
				n = n.b
			} else if n.a.settled || !n.b.admits(subject, at) {
				n = n.a
			} else if end := m.attempt(n.a, at); end != failed {
				return end
			} else {
				n = n.b
			}
		case opRepeat:
			return m.repeat(n, at)
		case opAnd, opNot:
			mark := len(m.records)
			matched := m.attempt(n.a, at) != failed
			m.records = m.records[:mark]
			return after(matched == (n.op == opAnd), at)
		case opBehind:
			return after(at >= n.min && m.descend(n.a, at-n.min, false) != failed, at)
		case opCall:
			if !tail {
				return m.call(n.a, at)
			}
			m.Step(m.L)
			n = n.a
		default:
			return m.capture(n, at)
		}
	}
}

func after(matched bool, end int) int {
	if matched {
		return end
	}
	return failed
}

// descend is run, one level deeper on the Go stack.
func (m *matcher) descend(n *node, at int, tail bool) int {
	if n.op == opSet {
		return after(at < len(m.subject) && n.first.has(m.subject[at]), at+1)
	}
	if m.depth++; m.depth > maxDepth {
		vm.Raise(m.L, "backtrack stack overflow at byte %d (patterns nest over %d deep)", at+1, maxDepth)
	}
	m.Step(m.L)
	end := m.run(n, at, tail)
	m.depth--
	return end
}

// attempt is descend that leaves nothing behind after a failure.
func (m *matcher) attempt(n *node, at int) int {
	if !n.admits(m.subject, at) {
		return failed
	}
	mark := len(m.records)
	end := m.descend(n, at, false)
	if end == failed {
		m.records = m.records[:mark]
	}
	return end
}

func (m *matcher) call(rule *node, at int) int {
	if m.calls++; m.calls > m.settings.maxCalls {
		vm.Raise(m.L, "backtrack stack overflow (current limit is %d) at byte %d", m.settings.maxCalls, at+1)
	}
	end := m.descend(rule, at, true)
	m.calls--
	return end
}

func (m *matcher) repeat(n *node, at int) int {
	count := 0
	if n.a.op == opSet {
		for _, c := range []byte(m.subject[at:][:min(n.max, len(m.subject)-at)]) {
			if !n.a.first.has(c) {
				break
			}
			count++
		}
		vm.Scanned(m.L, count)
		return after(count >= n.min, at+count)
	}
	for ; count < n.max; count++ {
		end := m.attempt(n.a, at)
		if end == failed {
			break
		}
		at = end
	}
	return after(count >= n.min, at)
}

func (m *matcher) capture(n *node, at int) int {
	first := len(m.records)
	end := m.descend(n.a, at, false)
	if end == failed {
		return failed
	}
	if len(m.records) == maxRecords {
		vm.Raise(m.L, "too many captures (over %d) at byte %d", maxRecords, at+1)
	}
	vm.Charge(m.L, recordBytes)
	m.records = append(m.records, record{n, first, at, end})
	if n.op == opMatchTime {
		return m.decide()
	}
	return end
}

// decide lets the function of the newest record judge the match, and puts its results in the record's place.
func (m *matcher) decide() int {
	held := m.depth - m.outer
	m.settings.waiting += held
	defer func() { m.settings.waiting -= held }()
	L, index := m.L, len(m.records)-1
	r, base := m.records[index], L.GetTop()
	vm.Return(L, r.node.values[0], vm.Arg(L, subjectArg), vm.Integer(int64(r.end+1)))
	m.base = L.GetTop()
	vm.Call(L, 2+m.pushInside(index), lua.MultRet)
	m.records = m.records[:r.first]
	verdict, results := vm.Arg(L, base+1), vm.Args(L)[min(base+1, L.GetTop()):]
	if !lua.LVAsBool(verdict) {
		L.SetTop(base)
		return failed
	}
	if verdict != lua.LTrue {
		position, _ := vm.ToInteger(verdict)
		if position <= int64(r.end) || position > int64(len(m.subject))+1 {
			vm.Raise(L, "invalid position returned by match-time capture at byte %d", r.end+1)
		}
		r.end = int(position) - 1
	}
	if len(results) > maxIndex {
		vm.Raise(L, "too many results in match-time capture (over %d)", maxIndex)
	} else if len(results) > 0 {
		r.node = allocate(node{op: opCapture, capture: captureConstant, values: append([]lua.LValue(nil), results...)})
		m.records = append(m.records, r)
	}
	L.SetTop(base)
	return r.end
}

// decodeCodePoint returns -1 for what is not UTF-8. Unlike Go, LPeg takes surrogates.
func decodeCodePoint(text string) (codePoint, size int) {
	if r, size := utf8.DecodeRuneInString(text); r != utf8.RuneError || size > 1 {
		return int(r), size
	}
	if len(text) >= 3 && text[0] == 0xed && text[1]&0xe0 == 0xa0 && text[2]&0xc0 == 0x80 {
		return 0xd000 | int(text[1]&0x3f)<<6 | int(text[2]&0x3f), 3
	}
	return -1, 0
}
