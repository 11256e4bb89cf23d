package core

import (
	"slices"
	"time"
)

// What a test may do to its node, and a running program may not.

// SetDate changes the time of day, and leaves timers as they are. StartTime stays a whole second, so up to
// a second passes. The result goes back to the date that there would have been.
func (s *Simulation) SetDate(date time.Time) (undo func()) {
	c := &s.clock
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.holds > 0 {
		now := time.Now()
		c.elapsed, c.heldAt = c.elapsed+now.Sub(c.heldAt), now
	}
	c.elapsed += (time.Duration(date.Nanosecond()) - c.elapsed%time.Second + time.Second) % time.Second
	before := c.start.Swap(date.Add(-c.elapsed).Unix())
	return func() { c.start.Store(before) }
}

// Rebind is Bind for a name that may be taken. It returns who had the name, or zero.
func (n *Node) Rebind(name string, h Handle) (previous Handle) {
	n.registry.mu.Lock()
	previous = n.Resolve(name)
	if s := n.Lookup(previous); s != nil {
		s.names = slices.DeleteFunc(s.names, func(other string) bool { return other == name })
		n.registry.names.Delete(name)
	}
	n.registry.mu.Unlock()
	n.Bind(name, h)
	return previous
}
