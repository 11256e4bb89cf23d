package host

import (
	"time"

	lua "github.com/yuin/gopher-lua"

	"luanet/core"
	"luanet/luabind/internal/host/code"
	"luanet/luabind/internal/host/listener"
	"luanet/luabind/internal/host/logging"
)

// Events are what modules and tools can listen to. Workers call the listeners, several at once.
type Events struct {
	// Open comes before a service runs any Lua code, and Close once it has ended.
	Open, Close listener.List[func(s *Service)]
	// Launch returns the name of the service to run when name is launched.
	Launch listener.List[func(name string) string]
	// Load comes before the chunk of a service or a module runs. name is what it was asked for by.
	Load listener.List[func(s *Service, name string, file *code.File, chunk *lua.LFunction)]
	// Started comes when the start service's start function has returned.
	Started listener.List[func()]
	// Fault tells of each error that ends a task.
	Fault listener.List[func(s *Service, fault *Fault)]
	// Log sees each line that passes the level, and returns whether it is to be written too.
	Log listener.List[func(entry logging.Entry) bool]
	// Message comes in a service after each message. The payload is no longer good.
	Message listener.List[func(s *Service, m *core.Message, took time.Duration)]
	// Reply tells how long a request took to be answered or to fail. It stands for weight requests.
	Reply listener.List[func(s *Service, took time.Duration, weight int)]
	// Sample comes in a service every few hundred instructions. It may read the stack.
	Sample listener.List[func(s *Service, L *lua.LState)]
}

func (s *Service) dispatchObserved(m *core.Message) {
	dispatch, observers := s.dispatch, s.node.On.Message.All()
	if s.intercepts {
		dispatch = s.dispatchSpecially
	}
	if observers == nil {
		dispatch(m)
		return
	}
	began := time.Now()
	dispatch(m)
	took := time.Since(began)
	for _, observe := range observers {
		observe(s, m, took)
	}
}

func (s *Service) sample(L *lua.LState) {
	for _, sampler := range s.node.On.Sample.All() {
		sampler(s, L)
	}
}
