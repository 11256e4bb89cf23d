package host

import (
	lua "github.com/yuin/gopher-lua"

	"luanet/core"
)

// A hold keeps a service's new requests waiting, in order, while tasks put its state right.
type hold struct {
	count    int
	owner    *task
	messages []core.Message
}

// HoldRequests makes the service of L take no new request until release is called, other than a call of
// the running task itself. Replies, timers, socket events and debug commands still come, since the task may need them.
func HoldRequests(L *lua.LState) (release func()) {
	s := Of(L)
	h := &s.rarely().hold
	h.count++
	h.owner = s.running
	return func() {
		h.owner = nil
		s.Post(func(s *Service) {
			for h.count--; h.count == 0 && len(h.messages) > 0 && !s.ending(); {
				m := h.messages[0]
				h.messages = h.messages[1:]
				s.dispatch(&m)
			}
			if len(h.messages) == 0 {
				h.messages = nil
			}
		})
	}
}

// holds reports whether it has put m aside.
func (s *Service) holds(m *core.Message) bool {
	h := &s.rare.hold
	if h.count == 0 || m.Type() == core.TypeSocket || m.Type() == core.TypeDebug ||
		h.owner != nil && m.Source == s.handle && m.Session != 0 && m.Session == h.owner.wait.session {
		return false
	}
	h.messages = append(h.messages, *m)
	return true
}

func (s *Service) failHeld() {
	for _, m := range s.rare.hold.messages {
		if m.IsRequest() {
			s.failDuty(&duty{source: m.Source, session: m.Session, open: true}, s.endFailure())
		}
	}
}
