package host

import (
	"iter"
	"math"
)

const (
	fewestBuckets = 4
	// Ordinary bursts keep their buckets; larger tables shrink as they empty.
	largestIdleBuckets = 1024
	// abandonedPerGeneration bounds the memory for replies that may never come.
	// A reply that is later than twice this many others counts as unknown.
	abandonedPerGeneration = 1 << 15
)

// A sessionTable finds the task that waits for a session. Sessions count up, so
// their low bits spread them evenly and the chains stay short.
type sessionTable struct {
	buckets []*task
	count   int
	last    int32
	// The first message for an abandoned session is dropped.
	abandoned, abandonedEarlier map[int32]struct{}
}

// next returns a session that is not in use.
func (table *sessionTable) next() int32 {
	for {
		table.last = table.last%math.MaxInt32 + 1
		if table.find(table.last) == nil {
			return table.last
		}
	}
}

func (table *sessionTable) bucket(session int32) **task {
	return &table.buckets[int(session)&(len(table.buckets)-1)]
}

func (table *sessionTable) find(session int32) *task {
	if table.count == 0 {
		return nil
	}
	t := *table.bucket(session)
	for t != nil && t.wait.session != session {
		t = t.wait.next
	}
	return t
}

func (table *sessionTable) add(t *task) {
	if table.count >= len(table.buckets) {
		table.resize(max(2*len(table.buckets), fewestBuckets))
	}
	table.link(t)
	table.count++
}

func (table *sessionTable) link(t *task) {
	bucket := table.bucket(t.wait.session)
	t.wait.next, *bucket = *bucket, t
}

func (table *sessionTable) remove(t *task) {
	link := table.bucket(t.wait.session)
	for *link != t {
		link = &(*link).wait.next
	}
	*link, t.wait.next = t.wait.next, nil
	if table.count--; len(table.buckets) > largestIdleBuckets && table.count < len(table.buckets)/8 {
		table.resize(len(table.buckets) / 2)
	}
}

func (table *sessionTable) resize(size int) {
	old := table.buckets
	table.buckets = make([]*task, size)
	for _, t := range old {
		for t != nil {
			next := t.wait.next
			table.link(t)
			t = next
		}
	}
}

// all yields the waiting tasks. The table must not change meanwhile.
func (table *sessionTable) all() iter.Seq[*task] {
	return func(yield func(*task) bool) {
		for _, t := range table.buckets {
			for ; t != nil; t = t.wait.next {
				if !yield(t) {
					return
				}
			}
		}
	}
}

func (table *sessionTable) abandon(session int32) {
	if table.abandoned == nil || len(table.abandoned) >= abandonedPerGeneration {
		table.abandonedEarlier, table.abandoned = table.abandoned, map[int32]struct{}{}
	}
	table.abandoned[session] = struct{}{}
}

// forget reports whether the session was abandoned, and makes it unknown.
func (table *sessionTable) forget(session int32) bool {
	_, recent := table.abandoned[session]
	_, earlier := table.abandonedEarlier[session]
	delete(table.abandoned, session)
	delete(table.abandonedEarlier, session)
	return recent || earlier
}
