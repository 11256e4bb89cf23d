package core

import (
	"io"
	"runtime"
	"runtime/debug"
	"sync/atomic"
	"time"
)

const (
	// handoffSlice is how long a worker may follow one chain of calls and replies
	// while other mailboxes wait. It trades their delay for warm caches.
	handoffSlice = 20 * time.Microsecond
	// shareEvery is how often a busy worker lets other goroutines have its CPU.
	// Go itself would make a timer or a socket wait 10 ms.
	shareEvery = time.Millisecond
)

// A Worker runs services, one turn at a time. Its methods are for the handler that it is running.
type Worker struct {
	// Local is for handlers, to keep what one worker can reuse. If it is an
	// io.Closer, it is closed when the worker ends.
	Local any

	node       *Node
	simulation *Simulation
	weight     int
	spare      bool
	wake       chan struct{}
	// current is the service being run, for the monitor.
	current atomic.Pointer[Service]
	// woken is the service that the handler's last Send made runnable. It is on no
	// queue: this worker will run it next, unless Share or the monitor takes it first.
	woken atomic.Pointer[Service]

	message                Message
	now, chainAt, sharedAt time.Duration // readings of the node's stopwatch
	_                      [64]byte      // keeps workers off each other's cache lines
}

// weightOf gives the first workers short turns, for latency, and later ones longer turns, for throughput.
func weightOf(index int) int {
	switch {
	case index < 4:
		return -1
	case index < 8 || index >= 32:
		return 0
	}
	return index / 8
}

// batchSize is the messages in one turn, for a mailbox of that length.
func batchSize(weight, length int) int {
	if weight < 0 {
		return 1
	}
	return max(length>>weight, 1)
}

func (w *Worker) run() {
	defer w.end()
	w.now = w.node.stopwatch()
	for s := w.next(nil); s != nil; {
		if !w.turn(s) {
			s = nil
		}
		w.shareCPU(w.now)
		s = w.next(s)
	}
}

func (w *Worker) end() {
	defer w.node.workerEnded(w)
	if closer, ok := w.Local.(io.Closer); ok {
		_ = closer.Close() // nobody is left to tell
	}
}

// turn handles one batch, and further ones for as long as no other mailbox waits.
// It reports whether the mailbox has more.
func (w *Worker) turn(s *Service) (more bool) {
	if w.current.Load() != s {
		w.current.Store(s)
	}
	length := s.mailbox.begin(&w.message, w.now)
	if length == 0 {
		w.release(s)
		return false
	}
	for left := 0; ; {
		if left == 0 {
			left = batchSize(w.weight, length)
		}
		if !w.node.halted.Load() {
			w.dispatch(s)
		}
		w.message.Payload = nil
		w.now = w.node.stopwatch()
		if left--; left == 0 && !w.keepsMailbox() {
			return s.mailbox.finish(w.now)
		}
		if length, more = s.mailbox.advance(&w.message, w.now); length == 0 {
			return more
		}
		w.Share()
	}
}

// keepsMailbox is false if the worker has anything to attend to between two turns.
func (w *Worker) keepsMailbox() bool {
	return w.node.queue.length.Load() == 0 && w.now-w.sharedAt <= shareEvery && !w.spare && w.simulation == nil
}

// next picks the service for the next turn. held is the last one, if its mailbox has more.
func (w *Worker) next(held *Service) *Service {
	queue := &w.node.queue
	if w.spare && w.node.monitor.dismissSpare() {
		w.Share()
		if held != nil {
			queue.push(held)
		}
		return nil
	}
	if held != nil {
		w.Share()
		w.chainAt = w.now
		return queue.rotate(held)
	}
	if woken := w.takeWoken(); woken != nil {
		if w.now-w.chainAt < handoffSlice {
			return woken
		}
		w.chainAt = w.now
		return queue.rotate(woken)
	}
	w.current.Store(nil)
	s, slept := queue.pop(w)
	if slept {
		w.now = w.node.stopwatch()
		w.sharedAt = w.now
		w.node.monitor.rouse()
	}
	w.chainAt = w.now
	return s
}

func (w *Worker) takeWoken() *Service {
	if w.woken.Load() == nil {
		return nil
	}
	return w.woken.Swap(nil)
}

func (w *Worker) dispatch(s *Service) {
	defer w.contain(s)
	s.handler.Handle(w, &w.message)
}

// contain keeps a handler's panic from ending the process, and tells the caller.
func (w *Worker) contain(s *Service) {
	if cause := recover(); cause != nil {
		w.node.logf(s.handle, levelError, "panic in %s: %v\n%s", s.name, cause, debug.Stack())
		w.node.fail(s, &w.message, "panicked")
	}
}

// release ends a retired service.
func (w *Worker) release(s *Service) {
	w.message = Message{}
	func() {
		defer w.contain(s)
		if releaser, ok := s.handler.(Releaser); ok {
			releaser.Release(w)
		}
	}()
	for _, m := range s.mailbox.drain() {
		w.node.fail(s, &m, "exited before it replied")
	}
	w.node.released(s)
	w.now = w.node.stopwatch()
}

// Send is Node.Send for a handler that will soon return or call Share. If the
// receiver was idle, this worker runs it next, which is far cheaper than waking another.
func (w *Worker) Send(to Handle, m *Message) error {
	if w.simulation != nil {
		return w.simulation.send(w, to, m)
	}
	s, err := w.node.deliver(to, m)
	if s != nil {
		if earlier := w.woken.Swap(s); earlier != nil {
			w.node.queue.push(earlier)
		}
	}
	return err
}

// Share lets other workers have the service that Send woke.
func (w *Worker) Share() {
	if s := w.takeWoken(); s != nil {
		w.node.queue.push(s)
	}
}

// Pause is for a long handler to call now and then, so that it delays nothing
// else. It returns how long the message has been running.
func (w *Worker) Pause() time.Duration {
	if w.simulation != nil {
		w.simulation.pause(w)
	}
	w.Share()
	now := w.node.stopwatch()
	w.shareCPU(now)
	return now - w.now
}

// Block runs work, which waits on something outside the node, and lets other services go on meanwhile.
func (w *Worker) Block(work func()) {
	if w.simulation != nil {
		w.simulation.block(w, work)
		return
	}
	w.Share()
	work()
}

func (w *Worker) shareCPU(now time.Duration) {
	if now-w.sharedAt > shareEvery {
		w.sharedAt = now
		runtime.Gosched()
	}
}
