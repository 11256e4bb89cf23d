package host

import (
	"context"
	"fmt"

	lua "github.com/yuin/gopher-lua"

	"luanet/core"
	"luanet/luabind/internal/lua/vm"
)

type waitKind uint8

const (
	notWaiting waitKind = iota
	waitsForTimer
	waitsForWakeup
	waitsForInput // as waitsForWakeup, but an orderly stop does not wait for it
	waitsForReply
)

// A wait is a task's entry in the session table.
type wait struct {
	next    *task // in the bucket
	session int32
	callee  core.Handle
	global  string // the name that was called, in place of callee
	kind    waitKind
	token   lua.LValue
	timer   *core.Timer // of a sleep, or a call's deadline
}

// A Reply is what a waiting task is resumed with.
type Reply struct {
	Payload any
	Size    int
	// Failure is set instead when no reply will come.
	Failure  *core.Failure
	timedOut bool
	broken   bool // by skynet.wakeup
}

func (s *Service) beginWait(t *task, kind waitKind, session int32) {
	t.wait.kind, t.wait.session = kind, session
	s.sessions.add(t)
}

func (s *Service) startTimer(t *task, ticks int64) {
	s.beginWait(t, waitsForTimer, s.sessions.next())
	t.wait.timer = s.node.Core.After(ticks, s.handle, t.wait.session)
}

// endWait takes a task out of the table, once its message has come.
func (s *Service) endWait(t *task) {
	s.sessions.remove(t)
	if t.wait.token != nil {
		if delete(s.sleepers, t.wait.token); s.sessions.count == 0 && len(s.sessions.buckets) > largestIdleQueue {
			s.sleepers = nil // a map never shrinks
		}
	}
	t.wait = wait{}
}

// cancelWait is endWait for a task whose message may yet come.
func (s *Service) cancelWait(t *task) {
	cancelled := s.node.Core.Cancel(t.wait.timer)
	if t.wait.kind == waitsForReply || t.wait.kind == waitsForTimer && !cancelled {
		s.sessions.abandon(t.wait.session)
	}
	s.endWait(t)
}

func (s *Service) suspend(L *lua.LState) Reply {
	vm.Suspend(L)
	return s.running.takeInput()
}

func (t *task) takeInput() Reply {
	input := t.input
	t.input = Reply{}
	return input
}

// checkToken raises unless the running task may sleep on token.
func (s *Service) checkToken(L *lua.LState, token lua.LValue) {
	vm.CheckSuspend(L)
	if token != token { //nolint:staticcheck // NaN
		vm.Raise(L, "token is NaN")
	}
	if s.sleepers[token] != nil {
		vm.Raise(L, "token duplicative: another task already waits on %s", token)
	}
}

func (s *Service) fallAsleep(token lua.LValue) {
	t := s.running
	if s.sleepers == nil {
		s.sleepers = map[lua.LValue]*task{}
	}
	t.wait.token, s.sleepers[token] = token, t
	if t.notes != nil {
		s.trace(t, "sleep")
	}
}

// Wait suspends the running task until Wakeup is called with the token.
func (s *Service) Wait(L *lua.LState, token lua.LValue) { s.waitAs(L, waitsForWakeup, token) }

// WaitIdle is Wait for a task that has nothing to do until outside input comes.
// An orderly stop does not wait for it.
func (s *Service) WaitIdle(L *lua.LState, token lua.LValue) { s.waitAs(L, waitsForInput, token) }

func (s *Service) waitAs(L *lua.LState, kind waitKind, token lua.LValue) {
	s.beginWaitOn(L, kind, token)
	s.suspend(L)
}

func (s *Service) beginWaitOn(L *lua.LState, kind waitKind, token lua.LValue) {
	s.checkToken(L, token)
	s.beginWait(s.running, kind, s.sessions.next())
	s.fallAsleep(token)
}

// Wakeup queues the task that waits on token, and reports whether there is one.
func (s *Service) Wakeup(token lua.LValue) bool {
	waits := s.sleepers[token] != nil
	if waits {
		s.woken.push(token)
	}
	return waits
}

// Request suspends the running task until a response or an error comes for the
// session that send is given. send may raise. The call_timeout setting does not apply.
func (s *Service) Request(L *lua.LState, send func(session int32)) Reply {
	vm.CheckSuspend(L)
	session := s.sessions.next()
	send(session)
	s.beginWait(s.running, waitsForReply, session)
	return s.suspend(L)
}

// Await runs work on another goroutine, and suspends only the running task until it
// returns. work must not touch Lua values. Its context ends with the service.
func Await[T any](L *lua.LState, work func(ctx context.Context) T) T {
	s := Of(L)
	reply := s.Request(L, func(session int32) {
		ctx, node := s.Context(), s.node.Core
		release := node.HoldClock()
		go func() {
			defer release()
			defer func() {
				if cause := recover(); cause != nil {
					node.Fail(0, s.handle, session, &core.Failure{Reason: fmt.Sprint("internal error: ", cause)})
				}
			}()
			result := work(ctx)
			m := core.NewMessage(0, core.TypeResponse, session, &result, 0)
			_ = node.Send(s.handle, &m) // the service may be gone
		}()
	})
	if reply.Failure != nil {
		vm.Raise(L, "%s", reply.Failure.Reason)
	}
	return *reply.Payload.(*T)
}
