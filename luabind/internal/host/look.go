package host

import (
	"context"
	"sync/atomic"
	"time"

	lua "github.com/yuin/gopher-lua"
)

const (
	lookAgain = 5 * time.Millisecond
	// maxTasksWhileIdle keeps short the time for which a look holds up senders.
	maxTasksWhileIdle = 1000
)

// Look is Inspect for a quick look at the tasks that is repeated. It sends no message to a service
// that is stuck or has few tasks, so looking does not change its figures. Any goroutine may call it.
func (s *Service) Look(ctx context.Context, look func(s *Service)) bool {
	var claimed atomic.Bool
	done := make(chan struct{})
	once := func() {
		if claimed.CompareAndSwap(false, true) {
			defer close(done)
			look(s)
		}
	}
	for peeking := false; !claimed.Load() && ctx.Err() == nil && s.node.LuaService(s.handle) == s; {
		crowded := false
		idle := s.core.WhileIdle(func() {
			if crowded = s.sessions.count > maxTasksWhileIdle; !crowded {
				once()
			}
		})
		if crowded {
			s.Inspect(ctx, func(*Service) { once() })
		} else if !idle && !peeking {
			peeking = true
			s.Peek(func(*lua.LState) { once() })
		}
		select {
		case <-done:
		case <-time.After(lookAgain):
		}
	}
	if claimed.CompareAndSwap(false, true) {
		return false
	}
	<-done
	return true
}

// RunningServices returns the Lua services that workers hold at this moment.
func (n *Node) RunningServices() (services []*Service) {
	for _, living := range n.Core.Running() {
		if s := luaService(living); s != nil {
			services = append(services, s)
		}
	}
	return services
}
