package core

import "time"

// stopwatch is real time since the node began. It times handlers.
func (n *Node) stopwatch() time.Duration { return time.Since(n.began) }

// sinceStart is the clock that services see, counted from StartTime.
func (n *Node) sinceStart() time.Duration { return n.stopwatch() + time.Duration(n.began.Nanosecond()) }

// StartTime returns the whole second in which the node began.
func (n *Node) StartTime() time.Time { return time.Unix(n.began.Unix(), 0) }

// Now returns the ticks since StartTime.
func (n *Node) Now() int64 { return int64(n.sinceStart() / Tick) }

// Uptime is Now at full resolution.
func (n *Node) Uptime() time.Duration { return n.sinceStart() }

// Time returns the time of day.
func (n *Node) Time() time.Time { return time.Now() }

// HoldClock declares that something outside the node, such as a socket or a query,
// may yet send a message. Until release is called, a virtual clock runs in real time.
func (n *Node) HoldClock() (release func()) {
	n.clockHolds.Add(1)
	return func() { n.clockHolds.Add(-1) }
}
