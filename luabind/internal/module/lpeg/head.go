package lpeg

// A head says how a match can begin. It lets a choice be made from one byte, which
// is quick, and lets a rule that ends by calling another run in constant space.
type head struct {
	// first has the bytes that the node may consume first, and before those that it may succeed in front of.
	first, before byteSet
	// nullable is set if the node may succeed without consuming input, and sure if it never fails.
	nullable, sure bool
	// eager is set if it may call Lua before consuming input, so it can never be skipped.
	eager bool
	// settled is set if it succeeds exactly when the next byte is in first.
	settled bool
	known   bool
}

var emptyHead = head{before: allBytes, nullable: true, sure: true}

// admits reports whether a match at that position is worth trying.
func (h *head) admits(subject string, at int) bool {
	if at == len(subject) {
		return h.nullable || h.eager
	}
	return h.first.has(subject[at]) || h.before.has(subject[at]) || h.eager
}

func (a head) then(b head) head {
	return head{
		first: a.first.union(a.before.intersection(b.first)), before: a.before.intersection(b.before),
		nullable: b.nullable, sure: a.sure && b.sure, eager: a.eager || b.eager,
	}
}

func (a head) or(b head) head {
	return head{
		first: a.first.union(b.first), before: a.before.union(b.before),
		nullable: a.nullable || b.nullable, sure: a.sure || b.sure, eager: a.eager || b.eager,
	}
}

// findHead works out all of n's head but settled. It asks only about parts that can run where n starts.
func (n *node) findHead(headOf func(*node) head) {
	h := head{first: n.first}
	switch n.op {
	case opLiteral:
		if n.text == "" {
			h = emptyHead
		} else {
			h.first.addRange(n.text[0], n.text[0])
		}
	case opSkip, opCodePoint, opReference:
		h.first = allBytes
	case opSequence:
		if h = headOf(n.a); h.nullable {
			h = h.then(headOf(n.b))
		}
	case opChoice:
		h = headOf(n.a).or(headOf(n.b))
	case opRepeat:
		if h = headOf(n.a); n.min == 0 {
			h = h.or(emptyHead)
		}
	case opAnd:
		h = headOf(n.a)
		h.before, h.nullable = h.before.union(h.first), true
	case opNot:
		h = head{before: allBytes, nullable: true, eager: headOf(n.a).eager}
		if n.a.op == opSet {
			h.before = n.a.first.complement()
		}
	case opBehind:
		h = head{before: allBytes, nullable: true}
	case opMatchTime:
		h = headOf(n.a)
		h.sure, h.eager = false, h.eager || h.nullable
	case opCall, opCapture:
		h = headOf(n.a)
	}
	h.settled, h.known = false, true
	n.head = h
}

// findSettled needs the heads of all of n's parts, and like findHead asks only about those that start it.
func (n *node) findSettled(settled func(*node) bool) {
	switch n.op {
	case opSet:
		n.settled = true
	case opLiteral:
		n.settled = len(n.text) == 1
	case opSequence:
		n.settled = n.b.sure && settled(n.a)
	case opChoice:
		n.settled = settled(n.a) && settled(n.b)
	case opRepeat:
		n.settled = n.min == 1 && settled(n.a)
	case opCall, opCapture:
		n.settled = settled(n.a)
	}
}

type byteSet [4]uint64

var allBytes = byteSet{}.complement()

func (s *byteSet) has(c byte) bool { return s[c/64]&(1<<(c%64)) != 0 }

func (s *byteSet) addRange(low, high byte) {
	for c := int(low); c <= int(high); c++ {
		s[c/64] |= 1 << (c % 64)
	}
}

func (s byteSet) union(t byteSet) byteSet {
	return byteSet{s[0] | t[0], s[1] | t[1], s[2] | t[2], s[3] | t[3]}
}

func (s byteSet) complement() byteSet { return byteSet{^s[0], ^s[1], ^s[2], ^s[3]} }

func (s byteSet) intersection(t byteSet) byteSet {
	return byteSet{s[0] & t[0], s[1] & t[1], s[2] & t[2], s[3] & t[3]}
}
