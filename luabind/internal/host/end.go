package host

import (
	"log/slog"
	"slices"

	lua "github.com/yuin/gopher-lua"

	"luanet/core"
	"luanet/luabind/internal/lua/sweep"
	"luanet/luabind/internal/lua/vm"
)

// These end the running task of a service that is ending, and are not faults.
var (
	errExited = &vm.Error{Value: lua.LString("the service has exited"), Fatal: true}
	errKilled = &vm.Error{Value: lua.LString("the service was killed"), Fatal: true}
)

func (s *Service) ending() bool { return s.exited || s.control.killed.Load() }

func (s *Service) endFailure() *core.Failure {
	if s.exited {
		return &core.Failure{Reason: "exited before it replied"}
	}
	return &core.Failure{Reason: "was killed before it replied"}
}

func skynetExit(L *lua.LState) int {
	if s := Of(L); !s.inStopHook() {
		s.exit()
	}
	panic(errExited)
}

func (s *Service) exit() {
	s.exited = true
	s.tellLauncher("REMOVE", vm.Integer(int64(s.handle)), lua.LFalse)
	s.node.retire(s.handle)
}

func osExit(L *lua.LState, status int) {
	if s := Of(L); !s.inStopHook() {
		s.exited = true
		s.node.Stopping.Abort(status, nil)
	}
	panic(errExited)
}

// Kill ends a service, and the handler that it is running. It reports whether there was one.
func (n *Node) Kill(h core.Handle) bool {
	if s := n.LuaService(h); s != nil {
		(*handler)(s).Break()
	}
	return n.dismiss(h)
}

func (n *Node) dismiss(h core.Handle) bool {
	n.tellLauncher(0, "REMOVE", vm.Integer(int64(h)), lua.LTrue)
	return n.retire(h)
}

func coreKill(L *lua.LState) int {
	s, h := Of(L), CheckHandle(L, 1)
	kill := s.node.Kill
	if h == s.handle {
		kill = s.node.dismiss // it runs on until it suspends
	}
	killed := h != 0 && kill(h)
	if killed {
		s.Logf(slog.LevelInfo, "KILL %s", h)
	}
	return vm.Return(L, lua.LBool(killed))
}

func (n *Node) retire(h core.Handle) bool {
	if !n.Core.Retire(h) {
		return false
	}
	m := core.NewMessage(h, core.TypeClient, 0, nil, 0)
	_ = n.Core.Send(core.Handle(n.exitMonitor.Load()), &m) // most nodes have no monitor
	return true
}

// release fails what the service owes, and frees what it holds.
func (s *Service) release() {
	s.control.opening.Lock()
	s.control.opening.Unlock() //nolint:staticcheck // waits until launch has counted the service
	defer s.node.released(s)
	defer s.rt.Close()
	s.polls.releasing = true
	s.abandonHooks()
	s.endTasks()
	for _, r := range s.responses {
		s.failDuty(&r.duty, s.endFailure())
	}
	s.responses = nil
	if len(s.rt.Finalizable) > 0 {
		s.Do(sweep.FinalizeAll)
	}
	if rare := s.rare; rare != nil {
		s.stopRecording()
		s.failHeld()
		if rare.cancel != nil {
			rare.cancel()
		}
		for cancel := range rare.watches {
			(*cancel)()
		}
	}
}

func (s *Service) endTasks() {
	told := map[core.Handle]bool{0: true, s.handle: true}
	for _, t := range slices.Collect(s.tasks()) {
		if callee := t.wait.callee; !told[callee] {
			told[callee] = true
			s.node.Core.Fail(s.handle, callee, 0, nil)
		}
		if t.wait.kind != notWaiting {
			s.node.Core.Cancel(t.wait.timer)
			s.endWait(t)
		}
		s.failDuty(&t.duty, s.endFailure())
		if s.exited {
			s.closeThread(t)
		} else {
			t.thread.Discard()
		}
	}
}

// released stops the node once only its own services are left.
func (n *Node) released(s *Service) {
	for _, closed := range n.On.Close.All() {
		closed(s)
	}
	if s.launch.ward != nil {
		s.wardEnded()
	}
	last := !s.launch.system && n.userServices.Add(-1) == 0
	// A project's own bootstrap service may end before the start service is launched.
	if last && (n.startLaunched.Load() || n.Core.Resolve(".launcher") == 0) {
		n.Stopping.Stop(0)
	}
}

// coreWatch(handle, f) runs f(handle) as a new task once that service is gone.
func coreWatch(L *lua.LState) int {
	s, h := Of(L), CheckHandle(L, 1)
	t := s.newTask(checkCallable(L, 2))
	t.args = []lua.LValue{vm.Arg(L, 1)}
	session := s.sessions.next()
	s.beginWait(t, waitsForInput, session)
	rare := s.rarely()
	if rare.watches == nil {
		rare.watches = map[*func()]struct{}{}
	}
	cancel := s.node.Core.Watch(h, func() {
		m := core.NewMessage(0, core.TypeResponse, session, nil, 0)
		_ = s.node.Core.Send(s.handle, &m) // the watcher may be gone too
	})
	rare.watches[&cancel] = struct{}{}
	if target := s.node.LuaService(h); target != nil && !s.launch.system {
		target.standing.watched.Store(true)
	}
	t.note().ended = func() { delete(rare.watches, &cancel) }
	return 0
}

func coreMonitor(L *lua.LState) int {
	Of(L).node.exitMonitor.Store(uint32(CheckHandle(L, 1)))
	return 0
}
