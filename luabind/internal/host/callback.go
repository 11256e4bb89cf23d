package host

import (
	lua "github.com/yuin/gopher-lua"

	"luanet/core"
	"luanet/luabind/internal/host/pack"
	"luanet/luabind/internal/lua/vm"
)

// dispatchSpecially is for a service that records its messages, filters them, or is stopping.
func (s *Service) dispatchSpecially(m *core.Message) {
	rare := s.rare
	if rare.stop.begun && s.refusesAfterHooks(m) {
		return
	}
	if rare.record != nil {
		s.record(m)
	}
	if rare.callback == nil {
		s.dispatch(m)
	} else {
		s.dispatchThroughCallback(m)
	}
	s.continueStop()
}

// A callback runs outside any task, so what it passes to skynet.dispatch_message is dispatched once it returns.
func (s *Service) dispatchThroughCallback(m *core.Message) {
	rare := s.rare
	s.Do(func(L *lua.LState) {
		vm.Return(L, rare.callback, vm.Integer(int64(m.Type())))
		pack.PushPair(L, m.Payload, m.Size())
		vm.Return(L, vm.Integer(int64(m.Session)), vm.Integer(int64(m.Source)))
		vm.Call(L, 5, 0)
	})
	s.dispatchDeferred()
}

func (s *Service) dispatchDeferred() {
	for rare := s.rare; len(rare.deferred) > 0 && !s.ending(); {
		m := rare.deferred[0]
		rare.deferred = rare.deferred[1:]
		s.dispatch(&m)
	}
}

func coreCallback(L *lua.LState) int {
	s := Of(L)
	s.rarely().callback, s.intercepts = vm.CheckFunction(L, 1), true
	s.launch.started = true
	return 0
}

// skynetDispatchMessage takes (type, msg, sz, session, source).
func skynetDispatchMessage(L *lua.LState) int {
	s := Of(L)
	payload, size := checkPayload(L, 2)
	m := core.NewMessage(core.Handle(vm.CheckInteger(L, 5)), checkType(L, 1), int32(vm.CheckInteger(L, 4)), payload, size)
	rare := s.rarely()
	rare.deferred = append(rare.deferred, m)
	if s.running != nil {
		s.Post((*Service).dispatchDeferred)
	}
	return 0
}
