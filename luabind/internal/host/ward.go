package host

import (
	"cmp"
	"slices"
	"strings"

	lua "github.com/yuin/gopher-lua"

	"luanet/core"
	"luanet/luabind/internal/lua/vm"
)

// A Warden follows the life of a service that it has launched, its ward. The service's worker calls it.
type Warden interface {
	// Started comes when the start function has returned.
	Started(s *Service)
	Ended(s *Service, end Ending)
}

// An Ending says how a ward has ended.
type Ending struct {
	// Cause is why it did not start, or "" if it did.
	Cause string
	// Exited is true if it chose to end, or the node's stop ended it.
	Exited bool
	// Marked are the marked messages that it never began. They are now the warden's.
	Marked []core.Message
}

// A Porter is a Warden through which the ward gets its messages. An orderly end waits until
// such a ward has started, and has handled all that the porter let in.
type Porter interface {
	Warden
	// Quiet answers WhenQuiet, and comes unasked once the stop has reached the ward. If it returns false it comes again.
	Quiet(s *Service) bool
	// Shut tells the porter to let nothing more in.
	Shut(s *Service)
	// Farewell comes after the last Lua code of an orderly end.
	Farewell(s *Service)
}

type ward struct {
	Warden
	porter                                     Porter // the same, or nil
	cause                                      string
	started, wantsQuiet, met, shut, hasEmptied bool
}

// LaunchWard is Launch with a warden.
func (n *Node) LaunchWard(name string, args []string, launcher core.Handle, warden Warden) (*Service, error) {
	w := &ward{Warden: warden}
	w.porter, _ = warden.(Porter)
	return n.spawn(name, args, false, launcher, w)
}

// HasService reports whether a launch of that name would find a file.
func (n *Node) HasService(name string) bool {
	for _, substitute := range n.On.Launch.All() {
		name = substitute(name)
	}
	return n.FindService(name) != ""
}

// Warden returns the service's warden, or nil.
func (s *Service) Warden() Warden {
	if s.launch.ward == nil {
		return nil
	}
	return s.launch.ward.Warden
}

// InStart reports whether the running task is the main chunk or the start function.
func (s *Service) InStart() bool { return s.running == s.launch.task }

// Worker returns the worker that is running the service.
func (s *Service) Worker() *core.Worker { return s.worker }

// Silence returns the ticks since a ward last had a request or a send.
func (s *Service) Silence() int64 { return s.node.Core.Now() + 1 - s.heardAt }

func (s *Service) wardStarted() {
	w := s.launch.ward
	w.started, s.heardAt = true, 1+s.node.Core.Now()
	s.tellLauncher("ADOPT", lua.LString(strings.Join(append([]string{"snlua", s.Name()}, s.launch.args...), " ")))
	w.Started(s)
}

func (s *Service) wardEnded() {
	w := s.launch.ward
	end := Ending{Cause: w.cause, Exited: s.exited && w.cause == "", Marked: s.core.TakeMarked()}
	if !w.started && s.exited {
		end.Cause = cmp.Or(w.cause, "it exited while it started")
	} else if !w.started {
		end.Cause = "it was killed while it started"
	}
	w.Ended(s, end)
}

// WhenQuiet has the porter told once no message waits, no request is in progress and no call is out.
// Any goroutine may call it.
func (s *Service) WhenQuiet() {
	s.Post(func(s *Service) {
		s.launch.ward.wantsQuiet = true
		if s.tellQuiet(); s.launch.ward.wantsQuiet {
			s.rarely()
			s.intercepts = true // so that it looks again after each message
		}
	})
}

// tellQuiet follows a ward's messages.
func (s *Service) tellQuiet() {
	w := s.launch.ward
	if !w.met && s.rare != nil && s.rare.stop.begun {
		w.met, w.wantsQuiet = true, w.porter != nil
	}
	if !w.wantsQuiet || !w.started || s.ending() || len(s.responses) > 0 || s.core.Queued() > 0 {
		return
	}
	for t := range s.sessions.all() {
		if t.wait.kind == waitsForReply || t.inProgress() && s.holdsUpStop(t) {
			return
		}
	}
	w.wantsQuiet = !w.porter.Quiet(s)
}

// Queued returns the length of the mailbox. Any goroutine may call it.
func (s *Service) Queued() int { return s.core.Queued() }

// Depart ends the service as an orderly stop would, with its stop hooks. Any goroutine may call it.
func (s *Service) Depart() { (*handler)(s).StopInOrder() }

// GiveUpRequests fails the requests in progress, so that they do not hold up Depart. Their tasks go on.
func (s *Service) GiveUpRequests(reason string) {
	for _, t := range slices.Collect(s.sessions.all()) {
		if t.inProgress() {
			s.failDuty(&t.duty, &core.Failure{Reason: reason})
			t.duty = duty{open: true}
		}
	}
}

// mayExit is asked, with the hooks done, after each message of a service that is to end in order.
func (s *Service) mayExit() bool {
	w := s.launch.ward
	if w == nil || w.porter == nil {
		return true
	}
	if w.started && !w.shut {
		w.shut = true
		w.porter.Shut(s)
		s.Post(func(s *Service) { w.hasEmptied, s.rare.stop.requests = true, s.requestsInProgress() })
	}
	return w.hasEmptied
}

func (s *Service) tellFarewell() {
	if w := s.launch.ward; w != nil && w.porter != nil {
		w.porter.Farewell(s)
	}
}

// NewCall returns the session for a call that the running task is about to send, and then to wait for with AwaitCall.
func (s *Service) NewCall(L *lua.LState, payload any) int32 {
	if vm.CheckSuspend(L); !s.node.On.Reply.Empty() {
		s.stampRequest(payload)
	}
	return s.sessions.next()
}

// AwaitCall ends a Go function as Call would, but holds no goroutine meanwhile. answered must use EndCall.
func (s *Service) AwaitCall(L *lua.LState, session int32, answered lua.LGFunction) int {
	s.beginWait(s.running, waitsForReply, session)
	if deadline := s.defaultDeadline(); deadline > 0 {
		s.running.wait.timer = s.node.Core.After(deadline, s.handle, session)
	}
	return vm.SuspendThen(L, answered)
}

// EndCall pushes the values of the reply, or raises.
func (s *Service) EndCall(L *lua.LState, command lua.LValue, callee func() string) int {
	reply := s.running.takeInput()
	if reply.timedOut || reply.Failure != nil {
		s.raiseUnanswered(callee(), command, reply, s.defaultDeadline())
	}
	return s.PushValues(L, reply.Payload)
}
