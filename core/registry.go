package core

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
)

type slots []atomic.Pointer[Service]

func (t slots) at(h Handle) *atomic.Pointer[Service] { return &t[int(h)&(len(t)-1)] }

// The registry maps handles to services. Senders read it without a lock.
type registry struct {
	// slots is indexed by a handle's low bits. A counter value whose slot is taken
	// is skipped, and the table is kept half empty so that few are.
	slots atomic.Pointer[slots]
	names sync.Map // local name to Handle

	mu      sync.Mutex
	count   int
	counter Handle
	serial  uint64
	// ration, unless nil, is asked before each step of the counter.
	ration func() error
	// leaving holds the services that have retired and are not yet released.
	leaving map[Handle]*Service
}

// Lookup returns the living service with that handle, or nil.
func (n *Node) Lookup(h Handle) *Service {
	if s := n.registry.slots.Load().at(h).Load(); s != nil && s.handle == h {
		return s
	}
	return nil
}

// RationHandles makes handles go on from the counter value last, and lets take refuse
// each next one. It is for a node that has no service yet. take must neither block nor call the node.
func (n *Node) RationHandles(last uint32, take func() error) {
	n.registry.mu.Lock()
	defer n.registry.mu.Unlock()
	n.registry.counter, n.registry.ration = Handle(last)&counterMask, take
}

// Spawn registers a service. It runs once it has a message.
func (n *Node) Spawn(name string, handler Handler) (*Service, error) {
	r := &n.registry
	r.mu.Lock()
	defer r.mu.Unlock()
	if n.halted.Load() {
		return nil, errors.New("the node has stopped")
	}
	if r.count >= counterMask/2 {
		return nil, errors.New("the node has too many services")
	}
	table := *r.slots.Load()
	if 2*r.count >= len(table) {
		table = r.grow(table)
	}
	s := &Service{name: name, handler: handler}
	for s.handle&counterMask == 0 || table.at(s.handle).Load() != nil {
		if r.ration != nil {
			if err := r.ration(); err != nil {
				return nil, err
			}
		}
		r.counter = (r.counter + 1) & counterMask
		s.handle = Handle(n.options.Harbor)<<harborShift | r.counter
	}
	r.count++
	r.serial++
	s.serial = r.serial
	s.SetMailboxLimit(n.options.MailboxLimit)
	if attacher, ok := handler.(Attacher); ok {
		attacher.Attach(s)
	}
	n.alive.Add(1)
	table.at(s.handle).Store(s)
	return s, nil
}

func (r *registry) grow(old slots) slots {
	table := make(slots, 2*len(old))
	for i := range old {
		if s := old[i].Load(); s != nil {
			table.at(s.handle).Store(s)
		}
	}
	r.slots.Store(&table)
	return table
}

// Retire frees a service's handle and names, and reports whether it was alive. A
// message that it is handling runs to its end. Each caller left in its mailbox gets an error.
func (n *Node) Retire(h Handle) bool {
	r := &n.registry
	r.mu.Lock()
	s := n.Lookup(h)
	if s == nil {
		r.mu.Unlock()
		return false
	}
	r.slots.Load().at(h).Store(nil)
	r.count--
	r.leaving[h] = s
	for _, name := range s.names {
		r.names.Delete(name)
	}
	r.mu.Unlock()
	if s.mailbox.close() {
		n.queue.push(s)
	}
	return true
}

// Services returns the living services, oldest first.
func (n *Node) Services() []*Service {
	var living []*Service
	table := *n.registry.slots.Load()
	for i := range table {
		if s := table[i].Load(); s != nil {
			living = append(living, s)
		}
	}
	slices.SortFunc(living, func(a, b *Service) int { return cmp.Compare(a.serial, b.serial) })
	return living
}

// Watch calls gone once the service has been released, or at once if there is no
// such service. gone must not block. The result cancels the watch.
func (n *Node) Watch(h Handle, gone func()) (cancel func()) {
	r := &n.registry
	r.mu.Lock()
	s := cmp.Or(n.Lookup(h), r.leaving[h])
	if s == nil {
		r.mu.Unlock()
		gone()
		return func() {}
	}
	if s.watchers == nil {
		s.watchers = map[*func()]uint64{}
	}
	r.serial++
	s.watchers[&gone] = r.serial
	r.mu.Unlock()
	return func() {
		r.mu.Lock()
		defer r.mu.Unlock()
		delete(s.watchers, &gone)
	}
}

func (n *Node) released(s *Service) {
	r := &n.registry
	r.mu.Lock()
	watchers := s.watchers
	s.watchers = nil
	delete(r.leaving, s.handle)
	r.mu.Unlock()
	oldestFirst := func(a, b *func()) int { return cmp.Compare(watchers[a], watchers[b]) }
	for _, gone := range slices.SortedFunc(maps.Keys(watchers), oldestFirst) {
		(*gone)()
	}
	n.alive.Done()
}

// Population counts the living services.
func (n *Node) Population() int {
	n.registry.mu.Lock()
	defer n.registry.mu.Unlock()
	return n.registry.count
}
