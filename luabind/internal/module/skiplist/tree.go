package skiplist

import (
	"cmp"
	"math/rand/v2"
	"strings"
)

type entry struct {
	score, time float64
	member      string
}

// compare puts the later time first among equal scores, so that whoever got there first ranks higher from the top.
func (e *entry) compare(other *entry) int {
	if e.score != other.score {
		return cmp.Compare(e.score, other.score)
	} else if e.time != other.time {
		return cmp.Compare(other.time, e.time)
	}
	return strings.Compare(e.member, other.member)
}

// A node is a treap: ordered by entry, and a heap by its random priority, which keeps it shallow whatever
// is inserted. Each node counts those below it, so places are found as quickly as entries. nil is empty.
type node struct {
	entry
	left, right *node
	size        int32
	priority    uint32
}

func newNode(e entry) *node { return &node{entry: e, size: 1, priority: rand.Uint32()} }

func (n *node) count() int {
	if n == nil {
		return 0
	}
	return int(n.size)
}

// search returns the first entry that is not before, or nil, and its place from 0.
func (n *node) search(before func(*entry) bool) (found *entry, place int) {
	for n != nil {
		if before(&n.entry) {
			place, n = place+n.left.count()+1, n.right
		} else {
			found, n = &n.entry, n.left
		}
	}
	return found, place
}

// insert returns the new root.
func (n *node) insert(added *node) *node {
	if n == nil {
		return added
	}
	if n.size++; n.compare(&added.entry) < 0 {
		if n.right = n.right.insert(added); n.right == added && added.priority > n.priority {
			n.right, added.left = added.left, n
			return added.replace(n)
		}
	} else if n.left = n.left.insert(added); n.left == added && added.priority > n.priority {
		n.left, added.right = added.right, n
		return added.replace(n)
	}
	return n
}

// replace corrects the sizes after n has risen above its parent.
func (n *node) replace(parent *node) *node {
	n.size, parent.size = parent.size, int32(parent.left.count()+1+parent.right.count())
	return n
}

// remove takes out the node at a place that exists, and returns the new root.
func (n *node) remove(place int) (root, removed *node) {
	switch own := n.left.count(); {
	case place < own:
		n.left, removed = n.left.remove(place)
	case place > own:
		n.right, removed = n.right.remove(place - own - 1)
	default:
		return join(n.left, n.right), n
	}
	n.size--
	return n, removed
}

func join(left, right *node) *node {
	switch {
	case left == nil || right == nil:
		return cmp.Or(left, right)
	case left.priority > right.priority:
		left.size += right.size
		left.right = join(left.right, right)
		return left
	}
	right.size += left.size
	right.left = join(left, right.left)
	return right
}

// each visits the places from first up to, but not including, end.
func (n *node) each(first, end int, visit func(*entry)) {
	if n == nil || end <= 0 || first >= n.count() {
		return
	}
	own := n.left.count()
	n.left.each(first, end, visit)
	if first <= own && own < end {
		visit(&n.entry)
	}
	n.right.each(first-own-1, end-own-1, visit)
}
