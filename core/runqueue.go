package core

import (
	"sync"
	"sync/atomic"
)

// The run queue is the second level: a linked list of the services whose
// mailboxes have messages and no worker.
//
// No wake-up is lost, because one lock covers both the list and the sleepers. A
// worker sleeps only after finding the list empty under that lock, and whoever
// adds to the list then finds it among the sleepers. Testing the two under
// separate locks, as skynet does, needs a periodic nudge to recover.
type runQueue struct {
	mu         sync.Mutex
	head, tail *Service
	// length is written under mu. Workers read it without, to skip the lock when nothing waits.
	length atomic.Int32
	// sleepers is a stack, so the worker with the warmest cache wakes first.
	sleepers []*Worker
	closed   bool
}

func (q *runQueue) link(s *Service) {
	if q.tail == nil {
		q.head = s
	} else {
		q.tail.next = s
	}
	q.tail = s
}

func (q *runQueue) unlink() *Service {
	s := q.head
	if q.head, s.next = s.next, nil; q.head == nil {
		q.tail = nil
	}
	return s
}

// push adds s at the back, and wakes a worker if one sleeps.
func (q *runQueue) push(s *Service) {
	q.mu.Lock()
	q.link(s)
	q.length.Add(1)
	var sleeper *Worker
	if count := len(q.sleepers); count > 0 {
		sleeper, q.sleepers = q.sleepers[count-1], q.sleepers[:count-1]
	}
	q.mu.Unlock()
	if sleeper != nil {
		sleeper.wake <- struct{}{}
	}
}

// rotate returns s if nothing waits. Otherwise it puts s at the back and returns the front.
func (q *runQueue) rotate(s *Service) *Service {
	if q.length.Load() == 0 {
		return s
	}
	q.mu.Lock()
	q.link(s)
	s = q.unlink()
	q.mu.Unlock()
	return s
}

// pop returns the front, and lets w sleep until there is one. It returns nil once the queue is closed.
func (q *runQueue) pop(w *Worker) (s *Service, slept bool) {
	q.mu.Lock()
	for q.head == nil && !q.closed {
		q.sleepers = append(q.sleepers, w)
		q.mu.Unlock()
		<-w.wake
		slept = true
		q.mu.Lock()
	}
	if q.head != nil {
		s = q.unlink()
		q.length.Add(-1)
	}
	q.mu.Unlock()
	return s, slept
}

func (q *runQueue) sleeping() int {
	q.mu.Lock()
	defer q.mu.Unlock()
	return len(q.sleepers)
}

func (q *runQueue) close() {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.closed = true
	for _, sleeper := range q.sleepers {
		sleeper.wake <- struct{}{}
	}
	q.sleepers = nil
}
