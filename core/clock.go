package core

import (
	"sync"
	"time"
)

// stopwatch is real time since the node began. It times handlers.
func (n *Node) stopwatch() time.Duration { return time.Since(n.began) }

// sinceStart is the clock that services see, counted from StartTime.
func (n *Node) sinceStart() time.Duration {
	if s := n.options.Simulation; s != nil {
		return s.clock.read()
	}
	return n.stopwatch() + time.Duration(n.began.Nanosecond())
}

// StartTime returns the whole second in which the node began.
func (n *Node) StartTime() time.Time {
	if s := n.options.Simulation; s != nil {
		return time.Unix(s.clock.start.Load(), 0)
	}
	return time.Unix(n.began.Unix(), 0)
}

// Now returns the ticks since StartTime.
func (n *Node) Now() int64 { return int64(n.sinceStart() / Tick) }

// Uptime is Now at full resolution.
func (n *Node) Uptime() time.Duration { return n.sinceStart() }

// Time returns the time of day.
func (n *Node) Time() time.Time {
	if s := n.options.Simulation; s != nil {
		return n.StartTime().Add(s.clock.read())
	}
	return time.Now()
}

// HoldClock declares that something outside the node, such as a socket or a query,
// may yet send a message. Until release is called, a virtual clock runs in real time.
// Send the last message first: a simulation with no hold takes silence for good.
func (n *Node) HoldClock() (release func()) {
	s := n.options.Simulation
	if s == nil {
		return func() {}
	}
	s.clock.hold()
	s.notify()
	return sync.OnceFunc(func() {
		s.clock.release()
		s.notify()
	})
}
