package vm

import "iter"

// A pool keeps enough for a burst of short waits; a longer one pays about 3 µs a thread.
const (
	pooledPerKind      = 256
	maxPooledRegisters = 512
	maxPooledFrames    = 96
)

// A Pool recycles the stacks and goroutines of finished threads, so that an idle
// service holds neither. One goroutine at a time may use it.
type Pool struct {
	states   []*state
	carriers []*carrier
}

// A carrier is a goroutine that runs one thread after another.
type carrier struct {
	thread *Thread
	enter  func() (struct{}, bool)
	leave  func(struct{}) bool
	stop   func()
}

func newCarrier() *carrier {
	c := &carrier{}
	c.enter, c.stop = iter.Pull(func(leave func(struct{}) bool) {
		c.leave = leave
		for more := true; more; more = leave(struct{}{}) {
			c.thread.main()
		}
	})
	return c
}

func take[T any](free *[]*T, create func() *T) *T {
	last := len(*free) - 1
	if last < 0 {
		return create()
	}
	item := (*free)[last]
	(*free)[last], *free = nil, (*free)[:last]
	return item
}

func (p *Pool) putState(s *state) {
	s.reset()
	if len(p.states) < pooledPerKind && len(s.registers.array) <= maxPooledRegisters && len(s.frames.frames) <= maxPooledFrames {
		p.states = append(p.states, s)
	} else {
		// A closed upvalue still points at the registry, and so at all of this.
		s.registers.array, s.frames.frames = nil, nil
	}
}

func (p *Pool) putCarrier(c *carrier) {
	c.thread = nil
	if len(p.carriers) < pooledPerKind {
		p.carriers = append(p.carriers, c)
	} else {
		c.stop()
	}
}

// Close ends the idle goroutines.
func (p *Pool) Close() error {
	for _, c := range p.carriers {
		c.stop()
	}
	*p = Pool{}
	return nil
}
