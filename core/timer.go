package core

import (
	"container/heap"
	"sync"
	"time"
)

// Tick is the unit of the node's clock.
const Tick = 10 * time.Millisecond

// maxDelay is 2^33 ticks, or over two years. A longer delay is cut to it.
const maxDelay = 1 << 33

// A Timer is a pending wake-up: an empty response from handle 0.
type Timer struct {
	service    Handle
	session    int32
	slot       *timerSlot // nil once fired or cancelled
	prev, next *Timer
}

// A timerSlot lists the timers of one tick, in the order they were set.
type timerSlot struct {
	tick        int64
	first, last *Timer
	index       int // in the heap
}

// The timers keep a heap of ticks, not of timers, so setting one costs the same
// however many are pending. A single Go timer waits for the earliest.
type timers struct {
	mu     sync.Mutex
	byTick map[int64]*timerSlot
	order  slotHeap
	alarm  *time.Timer
}

type slotHeap []*timerSlot

func (h slotHeap) Len() int           { return len(h) }
func (h slotHeap) Less(i, j int) bool { return h[i].tick < h[j].tick }
func (h slotHeap) Swap(i, j int) {
	h[i], h[j] = h[j], h[i]
	h[i].index, h[j].index = i, j
}

func (h *slotHeap) Push(slot any) {
	slot.(*timerSlot).index = len(*h)
	*h = append(*h, slot.(*timerSlot))
}

func (h *slotHeap) Pop() any {
	last := len(*h) - 1
	slot := (*h)[last]
	(*h)[last], *h = nil, (*h)[:last]
	return slot
}

// After sends the service an empty response with that session, in ticks from now.
// With a delay of zero or less it sends at once, and returns nil.
func (n *Node) After(ticks int64, service Handle, session int32) *Timer {
	timer := Timer{service: service, session: session}
	if ticks <= 0 {
		n.fire(&timer)
		return nil
	}
	return n.schedule(min(ticks, maxDelay), timer)
}

func (n *Node) schedule(ticks int64, timer Timer) *Timer {
	t := &n.timers
	t.mu.Lock()
	defer t.mu.Unlock()
	due := n.Now() + ticks
	slot := t.byTick[due]
	if slot == nil {
		slot = &timerSlot{tick: due, first: &timer}
		t.byTick[due] = slot
		if heap.Push(&t.order, slot); slot.index == 0 {
			n.setAlarm()
		}
	} else {
		slot.last.next = &timer
	}
	timer.slot, timer.prev, slot.last = slot, slot.last, &timer
	return &timer
}

// Remaining returns how long a timer has yet to run, or zero once it has fired or been cancelled.
func (n *Node) Remaining(timer *Timer) time.Duration {
	n.timers.mu.Lock()
	defer n.timers.mu.Unlock()
	if timer == nil || timer.slot == nil {
		return 0
	}
	return time.Duration(timer.slot.tick-n.Now()) * Tick
}

// Cancel stops a timer, and reports whether that kept it from firing.
func (n *Node) Cancel(timer *Timer) bool {
	if timer == nil {
		return false
	}
	t := &n.timers
	t.mu.Lock()
	defer t.mu.Unlock()
	if timer.slot == nil {
		return false
	}
	t.unlink(timer)
	return true
}

func (t *timers) unlink(timer *Timer) {
	slot := timer.slot
	if timer.prev != nil {
		timer.prev.next = timer.next
	} else {
		slot.first = timer.next
	}
	if timer.next != nil {
		timer.next.prev = timer.prev
	} else {
		slot.last = timer.prev
	}
	timer.slot, timer.prev, timer.next = nil, nil, nil
	if slot.first == nil {
		t.remove(slot)
	}
}

func (t *timers) remove(slot *timerSlot) {
	heap.Remove(&t.order, slot.index)
	delete(t.byTick, slot.tick)
}

func (n *Node) fire(timer *Timer) {
	m := NewMessage(0, TypeResponse, timer.session, nil, 0)
	_ = n.Send(timer.service, &m) // the service may be gone
}

// setAlarm expects the timers' lock to be held.
func (n *Node) setAlarm() {
	if n.options.Simulation != nil {
		n.options.Simulation.notify()
	} else if t := &n.timers; len(t.order) > 0 && !n.halted.Load() {
		t.alarm.Reset(time.Duration(t.order[0].tick)*Tick - n.sinceStart())
	}
}

// fireDue sends under the lock, so that timers arrive in order and Cancel's answer is exact.
func (n *Node) fireDue() {
	t := &n.timers
	t.mu.Lock()
	defer t.mu.Unlock()
	for now := n.Now(); len(t.order) > 0 && t.order[0].tick <= now; {
		slot := t.order[0]
		t.remove(slot)
		for timer := slot.first; timer != nil; {
			n.fire(timer)
			next := timer.next
			timer.slot, timer.prev, timer.next = nil, nil, nil
			timer = next
		}
	}
	n.setAlarm()
}

// fireFirst is fireDue for one timer.
func (n *Node) fireFirst() {
	t := &n.timers
	t.mu.Lock()
	defer t.mu.Unlock()
	if len(t.order) > 0 && t.order[0].tick <= n.Now() {
		timer := t.order[0].first
		t.unlink(timer)
		n.fire(timer)
	}
}

// nextTimer returns when the first timer is due, counted from StartTime.
func (n *Node) nextTimer() (due time.Duration, set bool) {
	t := &n.timers
	t.mu.Lock()
	defer t.mu.Unlock()
	if len(t.order) == 0 {
		return 0, false
	}
	return time.Duration(t.order[0].tick) * Tick, true
}
