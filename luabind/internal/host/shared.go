package host

import (
	"context"
	"io"
	"reflect"
	"slices"
	"sync"
)

// A sharedSet holds what native modules keep once per node, oldest first.
type sharedSet struct {
	makers sync.Map // reflect.Type to func() any
	mu     sync.Mutex
	values []any
}

// Shared returns the node's one *T, which create makes at first use. A nil create gives a zero T.
//
// As the node ends, it calls these methods of *T if it has them: StopListening()
// before the services stop, then Stop(context.Context) to flush, then Close() error.
// It calls Started() when the start service's start function has returned.
func Shared[T any](n *Node, create func(*Node) *T) *T {
	key := reflect.TypeFor[T]()
	maker, found := n.shared.makers.Load(key)
	if !found {
		maker, _ = n.shared.makers.LoadOrStore(key, sync.OnceValue(func() any {
			if create == nil {
				return n.shared.add(new(T))
			}
			return n.shared.add(create(n))
		}))
	}
	return maker.(func() any)().(*T)
}

// Existing returns the node's *T if Shared has made one, and else nil.
func Existing[T any](n *Node) *T {
	for _, value := range n.shared.list() {
		if found, ok := value.(*T); ok {
			return found
		}
	}
	return nil
}

// Setting returns the T among Options.Settings, or a zero one.
func Setting[T any](n *Node) (setting T) {
	for _, value := range n.options.Settings {
		if found, ok := value.(T); ok {
			return found
		}
	}
	return setting
}

func (set *sharedSet) add(value any) any {
	set.mu.Lock()
	defer set.mu.Unlock()
	set.values = append(set.values, value)
	return value
}

func (set *sharedSet) list() []any {
	set.mu.Lock()
	defer set.mu.Unlock()
	return slices.Clone(set.values)
}

func eachShared[T any](set *sharedSet, visit func(T)) {
	for _, value := range slices.Backward(set.list()) {
		if match, ok := value.(T); ok {
			visit(match)
		}
	}
}

func (set *sharedSet) stopListening() {
	eachShared(set, func(value interface{ StopListening() }) { value.StopListening() })
}

func (set *sharedSet) stop(ctx context.Context) {
	eachShared(set, func(value interface{ Stop(context.Context) }) { value.Stop(ctx) })
}

func (set *sharedSet) close() {
	eachShared(set, func(value io.Closer) { _ = value.Close() }) // nobody is left to tell
}
