package core

import (
	"sync"
	"time"
)

const (
	// smallestRing keeps an idle service small; a busy one soon doubles it.
	smallestRing = 4
	// An emptied ring larger than this is dropped. Ordinary bursts reuse theirs.
	largestIdleRing = 1024
	overloadLength  = 1024
)

// A mailbox is the first level of the queue: one service's messages, in a ring.
type mailbox struct {
	mu     sync.Mutex
	ring   []Message // its length is a power of two, or zero
	head   int
	length int
	// scheduled is true while the mailbox is on the run queue or held by a worker.
	// Only the sender that sets it enqueues the mailbox, and a worker clears it only
	// on finding no messages, so one worker at most runs a service.
	scheduled bool
	// closed is set when the service retires. No message gets in afterwards.
	closed bool
	// warnedAt is the length last reported as an overload, until the ring empties.
	warnedAt int
	// activity is kept here because a worker takes this lock around each message anyway.
	activity activity
}

type activity struct {
	messages uint64
	busy     time.Duration
	running  bool
	source   Handle        // of the running message
	began    time.Duration // on the node's stopwatch
}

// pushed tells the sender what is left to do.
type pushed struct {
	mustSchedule bool
	overload     int // a length to report, or zero
}

// push adds m, unless the mailbox is closed, or holds limit messages and limit is not zero.
func (b *mailbox) push(m *Message, limit int) (pushed, error) {
	b.mu.Lock()
	if b.closed {
		b.mu.Unlock()
		return pushed{}, ErrNoService
	}
	if limit > 0 && b.length >= limit {
		b.mu.Unlock()
		return pushed{}, ErrMailboxFull
	}
	if b.length == len(b.ring) {
		b.resize(max(2*len(b.ring), smallestRing))
	}
	b.ring[(b.head+b.length)&(len(b.ring)-1)] = *m
	b.length++
	result := pushed{mustSchedule: !b.scheduled}
	b.scheduled = true
	if b.length > max(overloadLength, 2*b.warnedAt) {
		b.warnedAt, result.overload = b.length-1, b.length
	}
	b.mu.Unlock()
	return result, nil
}

func (b *mailbox) resize(size int) {
	ring := make([]Message, size)
	wrapped := copy(ring[:b.length], b.ring[b.head:])
	copy(ring[wrapped:b.length], b.ring)
	b.ring, b.head = ring, 0
}

// take moves the oldest message to m. The caller holds mu and has seen a message.
func (b *mailbox) take(m *Message) {
	*m, b.ring[b.head] = b.ring[b.head], Message{}
	b.head = (b.head + 1) & (len(b.ring) - 1)
	b.length--
	if len(b.ring) > largestIdleRing && b.length <= len(b.ring)/8 {
		b.resize(len(b.ring) / 2)
	}
}

// begin gives the worker that holds the mailbox its next message, and returns the
// length before that. It returns zero once the mailbox is closed.
func (b *mailbox) begin(m *Message, now time.Duration) (length int) {
	b.mu.Lock()
	length = b.beginLocked(m, now)
	b.mu.Unlock()
	return length
}

// finish ends the running message. It reports whether the worker still holds the
// mailbox, which it does while there are messages to handle or a closing to do.
func (b *mailbox) finish(now time.Duration) (held bool) {
	b.mu.Lock()
	held = b.finishLocked(now)
	b.mu.Unlock()
	return held
}

// advance is finish, and then begin if the mailbox is still held, under one lock.
func (b *mailbox) advance(m *Message, now time.Duration) (length int, held bool) {
	b.mu.Lock()
	if held = b.finishLocked(now); held {
		length = b.beginLocked(m, now)
	}
	b.mu.Unlock()
	return length, held
}

func (b *mailbox) beginLocked(m *Message, now time.Duration) (length int) {
	if !b.closed {
		length = b.length
		b.take(m)
		a := &b.activity
		a.messages++
		a.running, a.source, a.began = true, m.Source, now
	}
	return length
}

func (b *mailbox) finishLocked(now time.Duration) (held bool) {
	b.activity.running = false
	b.activity.busy += now - b.activity.began
	held = b.length > 0 || b.closed
	if !held {
		b.scheduled, b.warnedAt = false, 0
	}
	return held
}

// close refuses further messages, and reports whether the caller must schedule the mailbox.
func (b *mailbox) close() (mustSchedule bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	mustSchedule = !b.scheduled
	b.closed, b.scheduled = true, true
	return mustSchedule
}

// drain empties a closed mailbox.
func (b *mailbox) drain() []Message {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.resize(b.length)
	left := b.ring
	b.ring, b.length = nil, 0
	return left
}
