package host

import (
	"iter"
	"log/slog"
	"slices"
	"time"

	lua "github.com/yuin/gopher-lua"

	"luanet/core"
	"luanet/luabind/internal/lua/vm"
)

// A task is one line of work in a service: a handler, a fork, a timer or the main chunk.
// Unless it is running, it is in the session table, or on the queue of forks or of failed calls.
type task struct {
	thread vm.Thread
	body   lua.LValue
	args   []lua.LValue // until it starts
	duty   duty
	wait   wait
	// input is the message that started or resumed the task, until that is unpacked.
	input    Reply
	protocol *protocol // unpacks a new task's input
	notes    *taskNotes
}

// A duty is the request that a task serves.
type duty struct {
	source  core.Handle
	session int32
	handler bool          // the task began with a request or a send
	open    bool          // ret, response and ignoreret have not been called
	asked   time.Duration // on the node's stopwatch, if the reply is to be timed
}

func (d duty) owed() bool { return d.open && d.session != 0 }

// taskNotes are what few tasks have.
type taskNotes struct {
	traceTag lua.LValue // a string, or false if tracing is off
	origin   string     // where a timer was set, under skynet.trace_timeout
	inits    *[]lua.LValue
	// cause is the last call that failed, and causeText what that raised.
	cause     *core.Failure
	causeText string
	// response is the duty that the task has put off.
	response *response
	ended    func()
}

func (t *task) note() *taskNotes {
	if t.notes == nil {
		t.notes = &taskNotes{}
	}
	return t.notes
}

func (t *task) References(visit func(lua.LValue)) {
	for _, value := range [...]lua.LValue{t.body, t.wait.token} {
		if value != nil {
			visit(value)
		}
	}
	for _, value := range t.args {
		visit(value)
	}
	if t.notes != nil && t.notes.inits != nil {
		for _, value := range *t.notes.inits {
			visit(value)
		}
	}
}

func (s *Service) newTask(body lua.LValue) *task {
	t := s.spares.tasks.take()
	t.thread.InitRoot(s.rt, t)
	t.body = body
	return t
}

// tasks yields all but the running one.
func (s *Service) tasks() iter.Seq[*task] {
	return func(yield func(*task) bool) {
		for t := range s.sessions.all() {
			if !yield(t) {
				return
			}
		}
		for _, t := range slices.Concat(s.failed.items(), s.forks.items()) {
			if t.thread.Status() != vm.Finished && !yield(t) {
				return
			}
		}
	}
}

// Fork queues a task that calls body with args. It runs before the next message.
func (s *Service) Fork(body lua.LValue, args ...lua.LValue) { s.fork(body, args) }

func (s *Service) fork(body lua.LValue, args []lua.LValue) *task {
	t := s.newTask(body)
	t.args = slices.Clone(args)
	s.forks.push(t)
	return t
}

// resume starts or continues a task that is on no queue, and returns false if it raised.
func (s *Service) resume(t *task) bool {
	s.prepare(t)
	return s.settle(t, t.thread.Run())
}

func (s *Service) prepare(t *task) {
	if s.polls.chain.on {
		s.followChain(t)
	}
	if t.thread.Status() == vm.Fresh {
		s.pushBody(t)
	} else if t.notes != nil {
		s.trace(t, "resume")
	}
	s.running, s.polls.since = t, 0
}

func (s *Service) pushBody(t *task) {
	L := t.thread.Stack()
	if t.protocol != nil {
		L.Push(startWithInput)
		return
	}
	L.Push(t.body)
	if t.args != nil {
		vm.Return(L, t.args...)
		t.args = nil
	}
}

// settle follows a task's run, and returns false if it raised.
func (s *Service) settle(t *task, status vm.Status) bool {
	if status == vm.Suspended {
		s.running = nil
		return true
	}
	if status == vm.Failed {
		s.raised(t)
	} else {
		if t.duty.owed() {
			s.Logf(slog.LevelWarn, "Maybe forgot response session %d from %s : %s", t.duty.session, t.duty.source, definedAt(t.body))
		}
		t.thread.Discard()
	}
	s.running = nil
	s.retire(t)
	return status != vm.Failed
}

func (s *Service) retire(t *task) {
	notes := t.notes
	if notes != nil {
		s.trace(t, "end")
	}
	if t.thread.Escaped() {
		t.body, t.args, t.input, t.notes, t.duty = nil, nil, Reply{}, nil, duty{}
	} else {
		*t = task{}
		s.spares.tasks.put(t)
	}
	if notes != nil && notes.ended != nil {
		notes.ended()
	}
}

// runReady runs woken tasks, then failed calls, then forks, until none is left.
func (s *Service) runReady() {
	for forkFirst := false; !s.woken.empty() || !s.failed.empty() || !s.forks.empty(); {
		if s.ending() {
			return
		}
		var t *task
		switch {
		case !s.forks.empty() && (forkFirst || s.woken.empty() && s.failed.empty()):
			t = s.forks.pop()
		case !s.woken.empty():
			if t = s.sleepers[s.woken.pop()]; t == nil {
				continue
			}
			s.cancelWait(t)
			t.input.broken = true
		default:
			t = s.failed.pop()
		}
		if t.thread.Status() != vm.Finished {
			// In skynet, an error leaves the woken tasks to the next fork.
			forkFirst = !s.resume(t)
		}
	}
}
