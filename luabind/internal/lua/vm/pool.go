package vm

// A pool keeps enough for a burst of short waits.
const (
	pooledStacks, pooledCarriers = 1024, 256
	maxPooledRegisters           = 256
)

// A Pool recycles the stacks and goroutines of finished threads, so that an idle
// service holds neither. One goroutine at a time may use it.
type Pool struct {
	stacks   []*stack
	carriers []*carrier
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

func (p *Pool) putStack(s *stack) {
	if s.closeUpvalues(0); len(p.stacks) < pooledStacks && len(s.array) <= maxPooledRegisters {
		s.reset()
		p.stacks = append(p.stacks, s)
	}
}

func (p *Pool) putCarrier(c *carrier) {
	if c.rt = nil; len(p.carriers) < pooledCarriers {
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
