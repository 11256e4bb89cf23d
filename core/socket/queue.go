package socket

// Writes shorter than smallWrite are joined into pieces of about joinedSize, so
// that a queue's memory stays close to its bytes.
const smallWrite, joinedSize = 512, 8 << 10

// A queue holds whole writes, oldest first.
type queue struct {
	pieces []string
	tail   []byte
}

func (q *queue) push(text string) {
	if len(text) >= smallWrite {
		q.seal()
		q.pieces = append(q.pieces, text)
	} else if q.tail = append(q.tail, text...); len(q.tail) >= joinedSize {
		q.seal()
	}
}

func (q *queue) seal() {
	if len(q.tail) > 0 {
		q.pieces, q.tail = append(q.pieces, string(q.tail)), q.tail[:0]
	}
}

// pop returns "" if the queue is empty.
func (q *queue) pop() (text string) {
	if len(q.pieces) == 0 {
		q.seal()
	}
	if len(q.pieces) > 0 {
		text, q.pieces[0] = q.pieces[0], ""
		q.pieces = q.pieces[1:]
	}
	return text
}

// output is what a socket has yet to write.
type output struct {
	// begun is the rest of a write that has partly gone. Nothing may overtake it.
	begun     string
	high, low queue
	datagrams []datagram
	// queued counts all of those, and the bytes in the flusher's hands. A flusher
	// runs exactly while it is above zero and the socket has connected.
	queued int
	// warnAt is the size of the next Backlog event, or zero if there has been none.
	warnAt int
	// unsent is what the kernel held when the watch for a stall last began.
	unsent int
}

// gather moves the next bytes into space, and returns their count.
func (o *output) gather(space []byte) (n int) {
	for n < len(space) {
		if o.begun == "" {
			o.begun = o.high.pop()
		}
		// A low write is begun only when the kernel has taken all that was ahead of it.
		if o.begun == "" && n == 0 {
			o.begun = o.low.pop()
		}
		if o.begun == "" {
			break
		}
		copied := copy(space[n:], o.begun)
		o.begun, n = o.begun[copied:], n+copied
	}
	return n
}

func (o *output) discard() { *o = output{} }
