package link

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"luanet/core/cluster/internal/wire"
)

// ErrPeerClosed ends a link whose peer has hung up between two frames.
var ErrPeerClosed = errors.New("the peer closed the connection")

// linger is how long a link that has written everything waits for its peer to hang up.
const linger = 2 * time.Second

// An Owner gives a link its meaning. The link's lock is never held when it is called.
type Owner interface {
	// Receive takes a frame's body, which is good only during the call. An error ends the link.
	Receive(body []byte) error
	// Expecting reports whether the peer owes a sign of life.
	Expecting() bool
	// Probe asks a silent peer for one.
	Probe()
	// Describe returns the kind of link, the peer's name, and the calls that wait for it.
	Describe() (kind, peer string, calls int)
}

// A Link queues frames from the moment it is made, and writes them once it is
// connected. It never connects again, so no frame is written twice.
type Link struct {
	Owner Owner
	// MessagesIn is counted by the owner, which knows where a message ends.
	MessagesIn atomic.Uint64

	network *Network
	ctx     context.Context
	cancel  context.CancelCauseFunc
	wake    chan struct{}

	messagesOut, bytesIn, bytesOut atomic.Uint64
	connected, full                atomic.Bool

	mu    sync.Mutex
	queue wire.Queue
	room  sync.Cond // signalled when full turns false
	// writing is true from the Put that wakes the writer until the writer finds the queue empty.
	writing bool
	// finishing is why the link is to end once its queue is written.
	finishing error
}

// New returns a link, which the caller must Run.
func (n *Network) New(owner Owner) *Link {
	l := &Link{Owner: owner, network: n, wake: make(chan struct{}, 1)}
	l.room.L = &l.mu
	l.ctx, l.cancel = context.WithCancelCause(context.Background())
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.links == nil {
		n.links = map[*Link]struct{}{}
	}
	if n.links[l] = struct{}{}; n.closed {
		l.cancel(ErrStopped)
	}
	return l
}

// Put queues the frames of one message.
func (l *Link) Put(write func(*wire.Queue)) {
	l.messagesOut.Add(1)
	l.mu.Lock()
	write(&l.queue)
	if l.queue.Size() >= l.network.MaxQueued {
		l.full.Store(true)
	}
	l.rouseAndUnlock()
}

// PutFirst queues frames ahead of all that waits, so that a backlog does not pass for silence.
func (l *Link) PutFirst(write func(*wire.Queue)) {
	var urgent wire.Queue
	write(&urgent)
	l.mu.Lock()
	l.queue.Prepend(&urgent)
	l.rouseAndUnlock()
}

func (l *Link) rouseAndUnlock() {
	idle := !l.writing
	l.writing = true
	l.mu.Unlock()
	if idle {
		l.wake <- struct{}{}
	}
}

// CheckRoom returns an error if the link has as much queued as it may.
func (l *Link) CheckRoom() error {
	if l.full.Load() {
		return fmt.Errorf("over %d bytes wait to be sent to it (cluster.max_queued)", l.network.MaxQueued)
	}
	return nil
}

// AwaitRoom waits until the link has room, or has ended.
func (l *Link) AwaitRoom() {
	if !l.full.Load() {
		return
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	for l.full.Load() && l.ctx.Err() == nil {
		l.room.Wait()
	}
}

// Finish ends the link once what is queued has been written, and the peer has hung up in turn.
func (l *Link) Finish(cause error) {
	l.mu.Lock()
	if l.finishing == nil {
		l.finishing = cause
	}
	l.rouseAndUnlock()
}

// Close ends the link now. The first cause stays.
func (l *Link) Close(cause error) { l.cancel(cause) }

// Context ends with the link.
func (l *Link) Context() context.Context { return l.ctx }

// Done is closed when the link ends.
func (l *Link) Done() <-chan struct{} { return l.ctx.Done() }

// Connected reports whether the link has had a connection.
func (l *Link) Connected() bool { return l.connected.Load() }

// Queued returns the bytes that wait to be written.
func (l *Link) Queued() int {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.queue.Size()
}

// Traffic returns the link's counters.
func (l *Link) Traffic() Traffic {
	return Traffic{l.MessagesIn.Load(), l.messagesOut.Load(), l.bytesIn.Load(), l.bytesOut.Load()}
}

// A Stream is a connection with the reader of its frames, which may hold some already.
type Stream struct {
	net.Conn
	Frames *wire.Reader
	heard  atomic.Uint64
}

// NewStream takes over conn.
func NewStream(conn net.Conn) *Stream {
	s := &Stream{Conn: conn}
	s.Frames = wire.NewReader(s)
	return s
}

func (s *Stream) Read(p []byte) (int, error) {
	n, err := s.Conn.Read(p)
	s.heard.Add(uint64(n))
	return n, err
}

// Sever closes the stream at once.
func (s *Stream) Sever() { sever(s.Conn) }

// Run gets a stream from connect, serves it until the link ends, and returns why it did.
func (l *Link) Run(connect func(context.Context) (*Stream, error)) error {
	n := l.network
	defer n.Node.HoldClock()()
	stream, err := connect(l.ctx)
	if err == nil {
		l.serve(stream)
	}
	l.cancel(err)
	n.mu.Lock()
	defer n.mu.Unlock()
	delete(n.links, l)
	n.ended.add(l.Traffic())
	return context.Cause(l.ctx)
}

func (l *Link) serve(stream *Stream) {
	l.network.mu.Lock()
	l.network.opened++
	l.network.mu.Unlock()
	l.connected.Store(true)
	var helpers sync.WaitGroup
	helpers.Go(func() { l.write(stream) })
	helpers.Go(func() {
		l.watch(stream)
		stream.Sever()
		l.mu.Lock()
		defer l.mu.Unlock()
		l.room.Broadcast()
	})
	l.cancel(l.read(stream))
	helpers.Wait()
}

func (l *Link) read(stream *Stream) error {
	for counted := uint64(0); ; {
		body, err := stream.Frames.Next()
		if heard := stream.heard.Load(); heard != counted {
			counted = heard
			l.bytesIn.Store(heard)
		}
		if err == nil {
			err = l.Owner.Receive(body)
		}
		if err == io.EOF || errors.Is(err, os.ErrDeadlineExceeded) {
			l.mu.Lock()
			defer l.mu.Unlock()
			if l.finishing != nil {
				return l.finishing
			}
			return ErrPeerClosed
		}
		if err != nil {
			return err
		}
	}
}

// write sends at once whatever is queued. Frames that come during one write share
// the next, so batches grow with the load and an idle link adds no delay.
func (l *Link) write(stream *Stream) {
	for {
		select {
		case <-l.wake:
		case <-l.Done():
			return
		}
		chunk, finished := l.take(nil)
		for ; chunk != nil; chunk, finished = l.take(chunk) {
			if _, err := stream.Write(chunk); err != nil {
				// The reader may have answers yet to read, and will meet the fault after them.
				l.Finish(err)
				return
			}
			l.bytesOut.Add(uint64(len(chunk)))
		}
		if finished {
			// A full close with input unread would make the kernel discard what it has not sent.
			if closer, ok := stream.Conn.(interface{ CloseWrite() error }); ok {
				_ = closer.CloseWrite() // the reader meets any fault
			}
			_ = stream.SetReadDeadline(time.Now().Add(linger))
			return
		}
	}
}

func (l *Link) take(written []byte) (chunk []byte, finished bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	chunk = l.queue.Take(written)
	if l.full.Load() && l.queue.Size() < l.network.MaxQueued {
		l.full.Store(false)
		l.room.Broadcast()
	}
	finished = chunk == nil && l.finishing != nil
	l.writing = chunk != nil || finished
	return chunk, finished
}
