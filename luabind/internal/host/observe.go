package host

import (
	"time"

	lua "github.com/yuin/gopher-lua"

	"luanet/core"
)

// How tools watch a running node. While none does, that costs a message one load.

// An Observer is called in a service after each message. The payload is no longer good.
type Observer func(s *Service, m *core.Message, took time.Duration)

// A Sampler is called in a service every few hundred instructions. It may read the stack.
type Sampler func(s *Service, L *lua.LState)

// Observe sets the node's observer, or with nil removes it.
func (n *Node) Observe(observer *Observer) { n.observer.Store(observer) }

// Sample sets the node's sampler, or with nil removes it.
func (n *Node) Sample(sampler *Sampler) { n.sampler.Store(sampler) }

func (s *Service) dispatchObserved(m *core.Message) {
	dispatch, observe := s.dispatch, s.node.observer.Load()
	if s.intercepts {
		dispatch = s.dispatchSpecially
	}
	if observe == nil {
		dispatch(m)
		return
	}
	began := time.Now()
	dispatch(m)
	(*observe)(s, m, time.Since(began))
}

func (s *Service) sample(L *lua.LState) {
	if sampler := s.node.sampler.Load(); sampler != nil {
		(*sampler)(s, L)
	}
}

// A Glance is a service's figures. Tasks and Memory are the last known if it is running.
type Glance struct {
	core.Stats
	Tasks, Memory, Faults int64
}

// Glance returns the service's figures without sending it a message. Any goroutine may call it.
func (s *Service) Glance() Glance {
	s.core.WhileIdle(func() {
		s.waiting.Store(int64(s.sessions.count))
		// A service that has never been swept has done too little to be large.
		if s.meter != nil && s.meter.Bytes() > 0 {
			s.memory.bytes.Store(s.meter.Bytes())
		} else if s.meter != nil && s.memory.measuredAt != s.rt.Instructions+s.rt.Charged+1 {
			s.memory.measuredAt = s.rt.Instructions + s.rt.Charged + 1
			s.MeasureMemory()
		}
	})
	return Glance{s.Stats(), s.waiting.Load(), s.Memory(), s.Faults()}
}
