package core

import (
	"sync/atomic"
	"time"
)

// While services stay busy, a virtual clock moves by the work that they do, so that
// code which polls for a timer sees it fire. Work is counted and not timed, since a
// seed must replay it.
const (
	messageWork = 1
	pauseWork   = 4
	workPerTick = 10_000
	// pausesPerSlice is how long a handler may compute before others have a turn.
	pausesPerSlice = 256
)

// A Simulation runs a node for a test. One handler runs at a time, in an order that
// is the same on every run, and the clock jumps to the next timer when all are idle.
//
// It takes the place of the workers' loop and the monitor. Senders still push on the
// run queue, which the simulation empties into its agenda (agenda.go). Whichever
// worker ran last picks what is next. A handler that is set aside in mid-message keeps
// its worker, so there may be several, but only the leader runs.
type Simulation struct {
	node  *Node
	stuck func()
	clock virtualClock
	// leader is the worker that may run. Only it uses the fields below.
	leader atomic.Pointer[Worker]

	agenda       agenda
	idle         []*Worker
	work, pauses int
	timerListed  bool
	settled      []func()
	// listener stands among the run queue's sleepers, while listening is true.
	listener  Worker
	listening bool

	changed   chan struct{} // a timer was set, or the clock was released
	unblocked chan *Worker
}

// NewSimulation returns a simulation for one node, whose clock starts in the second
// of start. Between two messages it calls stuck, each time that nothing can run,
// no timer is set and nothing holds the clock. stuck may send, and must not block.
func NewSimulation(start time.Time, stuck func()) *Simulation {
	s := &Simulation{stuck: stuck, changed: make(chan struct{}, 1), unblocked: make(chan *Worker)}
	s.clock.start.Store(start.Unix())
	s.listener.wake = make(chan struct{}, 1)
	return s
}

// Shuffle makes the order from now on a random one that seed selects. Without it,
// services run in the order that they woke. Only a handler may call it.
func (s *Simulation) Shuffle(seed uint64) { s.agenda.shuffle(seed) }

// WhenSettled calls f once no message is left to handle, before the clock moves.
// If services stay busy, it does so after a tick's work. Only a handler may call it.
func (s *Simulation) WhenSettled(f func()) { s.settled, s.work = append(s.settled, f), 0 }

func (s *Simulation) begin(n *Node) {
	s.node = n
	s.handTo(s.idleWorker())
}

func (s *Simulation) idleWorker() *Worker {
	if last := len(s.idle) - 1; last >= 0 {
		w := s.idle[last]
		s.idle = s.idle[:last]
		return w
	}
	w := &Worker{node: s.node, simulation: s, weight: -1, wake: make(chan struct{}, 1)}
	s.node.enlist(w, func() { s.run(w) })
	return w
}

func (s *Simulation) handTo(w *Worker) {
	s.leader.Store(w)
	w.wake <- struct{}{}
}

func (s *Simulation) run(w *Worker) {
	defer w.end()
	for range w.wake {
		if !s.lead(w) {
			for _, other := range s.idle {
				close(other.wake)
			}
			return
		}
	}
}

// lead works through the agenda until another worker takes over. It returns false once the node is closed.
func (s *Simulation) lead(w *Worker) bool {
	for s.awaitAgenda() {
		switch next := s.agenda.take(); {
		case next.worker != nil:
			s.idle = append(s.idle, w)
			s.handTo(next.worker)
			return true
		case next.service != nil:
			s.work, s.pauses, w.now = s.work+messageWork, 0, s.node.stopwatch()
			if w.turn(next.service) {
				s.node.queue.push(next.service)
			}
			w.current.Store(nil)
		default:
			s.fireTimers()
		}
	}
	return false
}

// fireTimers lets a shuffled order come between two timers of a tick, as other workers can.
func (s *Simulation) fireTimers() {
	if s.timerListed = false; s.agenda.shuffled() {
		s.node.fireFirst()
	} else {
		s.node.fireDue()
	}
}

// awaitAgenda returns true when there is something to run, and false when the node is closed.
func (s *Simulation) awaitAgenda() bool {
	for {
		// A holder sends before it releases, so the hold is read before the queue.
		held := s.clock.held()
		closed := s.admit()
		due, timerSet := s.node.nextTimer()
		if timerSet && !s.timerListed && due <= s.clock.read() {
			s.timerListed = true
			s.agenda.add(entry{})
		}
		busy := s.agenda.Len() > 0
		if busy && s.work < workPerTick {
			return true
		}
		switch s.work = 0; {
		case len(s.settled) > 0:
			f := s.settled[0]
			s.settled = s.settled[1:]
			f()
		case busy:
			s.clock.skipTo(s.clock.read() + Tick)
		case closed:
			return false
		case held && timerSet:
			s.sleep(time.After(due - s.clock.read()))
		case held:
			s.sleep(nil)
		case timerSet && due <= lastReading:
			s.clock.skipTo(due)
		default:
			s.stuck()
			s.sleep(nil)
		}
	}
}

// admit moves what has become runnable to the agenda.
func (s *Simulation) admit() (closed bool) {
	select {
	case w := <-s.unblocked:
		s.agenda.add(entry{service: w.current.Load(), worker: w})
	default:
	}
	q := &s.node.queue
	q.mu.Lock()
	defer q.mu.Unlock()
	for q.head != nil {
		q.length.Add(-1)
		s.agenda.add(entry{service: q.unlink()})
	}
	return q.closed
}

// sleep waits for news from outside the node.
func (s *Simulation) sleep(alarm <-chan time.Time) {
	q := &s.node.queue
	q.mu.Lock()
	woken := q.head != nil || q.closed
	if !woken && !s.listening {
		q.sleepers, s.listening = append(q.sleepers, &s.listener), true
	}
	q.mu.Unlock()
	if woken {
		return
	}
	select {
	case <-s.listener.wake:
		s.listening = false
	case w := <-s.unblocked:
		s.agenda.add(entry{service: w.current.Load(), worker: w})
	case <-s.changed:
	case <-alarm:
	}
}

func (s *Simulation) notify() {
	select {
	case s.changed <- struct{}{}:
	default:
	}
}

// send may set the sender aside, since a receiver can start before the sender's next line.
func (s *Simulation) send(w *Worker, to Handle, m *Message) error {
	err := s.node.Send(to, m)
	if s.leader.Load() == w && s.agenda.preempts() {
		s.setAside(w)
	}
	return err
}

func (s *Simulation) pause(w *Worker) {
	if s.leader.Load() != w {
		return
	}
	if s.work, s.pauses = s.work+pauseWork, s.pauses+1; s.pauses >= pausesPerSlice {
		s.setAside(w)
	}
}

// setAside returns when the agenda comes back to w's handler.
func (s *Simulation) setAside(w *Worker) {
	s.admit()
	s.agenda.add(entry{service: w.current.Load(), worker: w})
	s.handTo(s.idleWorker())
	<-w.wake
	s.pauses = 0
}

func (s *Simulation) block(w *Worker, work func()) {
	release := s.node.HoldClock()
	s.handTo(s.idleWorker())
	defer func() {
		s.unblocked <- w
		<-w.wake
		release()
	}()
	work()
}
