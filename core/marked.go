package core

import (
	"slices"
	"time"
)

// markBit lies between a message's type and its size.
const markBit = 1 << (typeShift - 1)

// Mark says that the message is for whatever its receiver stands for, so a successor may have it.
func (m *Message) Mark() { m.sizeWord |= markBit }

// Marked reports whether Mark was called.
func (m *Message) Marked() bool { return m.sizeWord&markBit != 0 }

// TakeMarked removes the marked messages that a retired service never began. It is for its Release.
func (s *Service) TakeMarked() (marked []Message) {
	b := &s.mailbox
	b.mu.Lock()
	defer b.mu.Unlock()
	b.resize(b.length)
	b.ring = slices.DeleteFunc(b.ring, func(m Message) bool {
		if m.Marked() {
			marked = append(marked, m)
		}
		return m.Marked()
	})
	b.length = len(b.ring)
	return marked
}

// SendLocked is Send for a handler that holds a lock, which a simulation must not set aside.
func (w *Worker) SendLocked(to Handle, m *Message) error {
	if w.simulation != nil {
		return w.node.Send(to, m)
	}
	return w.Send(to, m)
}

// BeganTick returns the node's Now as the running message began. It reads no clock.
func (w *Worker) BeganTick() int64 {
	if w.simulation != nil {
		return w.node.Now()
	}
	return int64((w.now + time.Duration(w.node.began.Nanosecond())) / Tick)
}
