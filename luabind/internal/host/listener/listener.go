// Package listener is the one way that modules and tools attach to a node: each adds
// itself to a list, so none can displace another and the compiler checks its type.
package listener

import (
	"slices"
	"sync"
	"sync/atomic"
)

// A List holds listeners in the order that they were added. Any goroutine may use it,
// and reading it costs one load. The zero value is empty.
type List[T any] struct {
	current atomic.Pointer[[]T]

	mu      sync.Mutex
	entries []*T
}

// Add appends a listener, and returns what removes it again.
func (l *List[T]) Add(listener T) (remove func()) {
	entry := &listener
	l.edit(func() { l.entries = append(l.entries, entry) })
	return func() {
		l.edit(func() { l.entries = slices.DeleteFunc(l.entries, func(other *T) bool { return other == entry }) })
	}
}

func (l *List[T]) edit(change func()) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if change(); len(l.entries) == 0 {
		l.current.Store(nil)
		return
	}
	listeners := make([]T, len(l.entries))
	for i, entry := range l.entries {
		listeners[i] = *entry
	}
	l.current.Store(&listeners)
}

// Empty reports whether nobody listens.
func (l *List[T]) Empty() bool { return l.current.Load() == nil }

// All returns the listeners. The caller must not change the slice.
func (l *List[T]) All() []T {
	if listeners := l.current.Load(); listeners != nil {
		return *listeners
	}
	return nil
}
