package host

import "sync"

// A Part is what a module or a tool keeps once for each node. Declare it as a package variable.
// One that must flush or close as the node ends adds itself to the lists of Node.Stopping.
type Part[T any] struct {
	// New makes the value at its first use. Nil gives a zero T.
	New func(n *Node) *T
}

// Of returns a node's value.
func (p *Part[T]) Of(n *Node) *T {
	maker, found := n.parts.Load(p)
	if !found {
		maker, _ = n.parts.LoadOrStore(p, sync.OnceValue(func() *T {
			if p.New == nil {
				return new(T)
			}
			return p.New(n)
		}))
	}
	return maker.(func() *T)()
}

// Set gives a node a value that was made from its settings. It must come before the node boots.
func (p *Part[T]) Set(n *Node, value *T) { n.parts.Store(p, func() *T { return value }) }

// Existing returns a node's value if it has one, and else nil.
func (p *Part[T]) Existing(n *Node) *T {
	if maker, found := n.parts.Load(p); found {
		return maker.(func() *T)()
	}
	return nil
}
