package host

import (
	"luanet/core"
	"luanet/luabind/internal/host/pack"
	"luanet/luabind/internal/lua/vm"
)

// maxSpares covers a large burst of timers or sends, at about 1 MB a worker.
const maxSpares = 2048

// A workerSpares is what one worker reuses, so that a message allocates nothing of its own.
type workerSpares struct {
	pool   vm.Pool
	tasks  spares[task]
	values spares[pack.Values]
}

func sparesOf(w *core.Worker) *workerSpares {
	c, ok := w.Local.(*workerSpares)
	if !ok {
		c = &workerSpares{}
		w.Local = c
	}
	return c
}

func (c *workerSpares) Close() error { return c.pool.Close() }

type spares[T any] []*T

func (list *spares[T]) take() *T {
	last := len(*list) - 1
	if last < 0 {
		return new(T)
	}
	item := (*list)[last]
	(*list)[last], *list = nil, (*list)[:last]
	return item
}

func (list *spares[T]) put(item *T) {
	if len(*list) < maxSpares {
		*list = append(*list, item)
	}
}
