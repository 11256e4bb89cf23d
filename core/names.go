package core

import (
	"slices"
	"sync"
)

// Bind gives a service a local name, such as ".launcher", until it retires. The first binding of a name wins.
func (n *Node) Bind(name string, h Handle) bool {
	r := &n.registry
	r.mu.Lock()
	defer r.mu.Unlock()
	s := n.Lookup(h)
	if s == nil {
		return false
	}
	if _, taken := r.names.LoadOrStore(name, h); taken {
		return false
	}
	s.names = append(s.names, name)
	return true
}

// Resolve returns the handle that has a local name, or zero.
func (n *Node) Resolve(name string) Handle {
	value, _ := n.registry.names.Load(name)
	h, _ := value.(Handle)
	return h
}

// Names returns the local and then the global names of a service.
func (n *Node) Names(s *Service) []string {
	n.registry.mu.Lock()
	local := slices.Clone(s.names)
	n.registry.mu.Unlock()
	n.globals.mu.Lock()
	defer n.globals.mu.Unlock()
	return append(local, n.globals.byHandle[s.handle]...)
}

// globalNames are the names without a dot. Unlike a local name, one may be used before it is bound.
type globalNames struct {
	mu       sync.Mutex
	entries  map[string]*globalName
	byHandle map[Handle][]string
}

type globalName struct {
	handle  Handle
	held    []Message
	waiters []func(Handle)
}

// entry expects mu to be held.
func (g *globalNames) entry(name string) *globalName {
	if g.entries[name] == nil {
		g.entries[name] = &globalName{}
	}
	return g.entries[name]
}

// move keeps byHandle in step with a name's entry. It expects mu to be held.
func (g *globalNames) move(name string, from, to Handle) {
	if g.byHandle == nil {
		g.byHandle = map[Handle][]string{}
	}
	if g.byHandle[from] = slices.DeleteFunc(g.byHandle[from], func(other string) bool { return other == name }); len(g.byHandle[from]) == 0 {
		delete(g.byHandle, from)
	}
	if to != 0 {
		g.byHandle[to] = append(g.byHandle[to], name)
	}
}

// BindGlobal points a global name at h, and delivers in order the messages held
// for it. With a zero handle, messages are held again.
func (n *Node) BindGlobal(name string, h Handle) {
	n.globals.mu.Lock()
	defer n.globals.mu.Unlock()
	entry := n.globals.entry(name)
	n.globals.move(name, entry.handle, h)
	if entry.handle = h; h == 0 {
		return
	}
	for _, m := range entry.held {
		if err := n.Send(h, &m); err != nil && m.IsRequest() {
			n.Fail(h, m.Source, m.Session, &Failure{Reason: "cannot be reached: " + err.Error()})
		}
	}
	for _, found := range entry.waiters {
		found(h)
	}
	entry.held, entry.waiters = nil, nil
}

// ResolveGlobal returns the handle that has a global name, or zero.
func (n *Node) ResolveGlobal(name string) Handle {
	n.globals.mu.Lock()
	defer n.globals.mu.Unlock()
	if entry := n.globals.entries[name]; entry != nil {
		return entry.handle
	}
	return 0
}

// AwaitGlobal calls found once the name is bound. found may send, but not to a global name.
func (n *Node) AwaitGlobal(name string, found func(Handle)) {
	n.globals.mu.Lock()
	defer n.globals.mu.Unlock()
	if entry := n.globals.entry(name); entry.handle != 0 {
		found(entry.handle)
	} else {
		entry.waiters = append(entry.waiters, found)
	}
}

// SendGlobal sends m to a global name, or holds it until the name is bound.
func (n *Node) SendGlobal(name string, m *Message) error {
	n.globals.mu.Lock()
	defer n.globals.mu.Unlock()
	entry := n.globals.entry(name)
	if entry.handle != 0 {
		return n.Send(entry.handle, m)
	}
	if limit := n.options.MailboxLimit; limit > 0 && len(entry.held) >= limit {
		return ErrMailboxFull
	}
	entry.held = append(entry.held, *m)
	return nil
}
