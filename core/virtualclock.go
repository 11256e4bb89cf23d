package core

import (
	"sync"
	"sync/atomic"
	"time"
)

// lastReading is two centuries, safely below where a Duration overflows. The clock skips no further.
const lastReading = 200 * 365 * 24 * time.Hour

// A virtualClock stands still until it is moved, except that it runs in real time while held.
type virtualClock struct {
	start atomic.Int64 // seconds since 1970

	mu      sync.Mutex
	elapsed time.Duration // up to heldAt, while there are holds
	holds   int
	heldAt  time.Time
}

func (c *virtualClock) read() time.Duration {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.holds > 0 {
		return c.elapsed + time.Since(c.heldAt)
	}
	return c.elapsed
}

func (c *virtualClock) held() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.holds > 0
}

// skipTo does nothing to a clock that is held.
func (c *virtualClock) skipTo(elapsed time.Duration) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.holds == 0 {
		c.elapsed = max(c.elapsed, elapsed)
	}
}

func (c *virtualClock) hold() {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.holds++; c.holds == 1 {
		c.heldAt = time.Now()
	}
}

func (c *virtualClock) release() {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.holds--; c.holds == 0 {
		c.elapsed += time.Since(c.heldAt)
	}
}
