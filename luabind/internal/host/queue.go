package host

// largestIdleQueue keeps a service from holding the room of a past burst.
const largestIdleQueue = 64

// A queue is first in, first out.
type queue[T any] struct {
	all  []T
	head int
}

func (q *queue[T]) empty() bool { return q.head == len(q.all) }

func (q *queue[T]) items() []T { return q.all[q.head:] }

func (q *queue[T]) push(item T) {
	if len(q.all) == cap(q.all) && q.head > len(q.all)/2 {
		kept := copy(q.all, q.items())
		clear(q.all[kept:])
		q.all, q.head = q.all[:kept], 0
	}
	q.all = append(q.all, item)
}

func (q *queue[T]) pop() T {
	var zero T
	item := q.all[q.head]
	q.all[q.head] = zero
	if q.head++; q.empty() {
		if q.all, q.head = q.all[:0], 0; cap(q.all) > largestIdleQueue {
			q.all = nil
		}
	}
	return item
}
