package host

import (
	"errors"

	lua "github.com/yuin/gopher-lua"

	"luanet/core"
	"luanet/luabind/internal/lua/vm"
)

// behindAt is the mailbox length at which a gate holds a client back. It is below the first overload warning.
const behindAt = 512

// isBehind leaves half of a limited mailbox to other senders.
func (n *Node) isBehind(h core.Handle) bool {
	limit := behindAt
	if most := n.options.Core.MailboxLimit; most > 0 {
		limit = min(limit, (most+1)/2)
	}
	living := n.Core.Lookup(h)
	return living != nil && living.Queued() >= limit
}

// coreOffer is coreRedirect, but returns false and sends nothing if the receiver is behind.
func coreOffer(L *lua.LState) int {
	s := Of(L)
	to, source := s.checkAddress(L, 1), core.Handle(vm.CheckInteger(L, 2))
	if source == 0 {
		source = s.handle
	}
	if s.node.isBehind(s.node.handleOf(to)) {
		return vm.Return(L, lua.LFalse)
	}
	payload, size := checkPayload(L, 5)
	m := core.NewMessage(source, checkType(L, 3), int32(vm.CheckInteger(L, 4)), payload, size)
	if to.global != "" {
		s.send(L, to, m)
	} else if err := s.worker.Send(to.handle, &m); errors.Is(err, core.ErrMailboxFull) {
		return vm.Return(L, lua.LFalse)
	} else if err != nil && !errors.Is(err, core.ErrNoService) {
		vm.Raise(L, "cannot send to %s: %v", s.node.describe(to), err)
	}
	return vm.Return(L, lua.LTrue)
}

// coreAwaitMailbox(address) suspends until that service has handled what is in its mailbox now, or is gone.
func coreAwaitMailbox(L *lua.LState) int {
	s, h := Of(L), CheckHandle(L, 1)
	if s.node.LuaService(h) == nil {
		return s.sleep(L, 1, vm.ThreadOf(L))
	}
	s.Request(L, func(session int32) {
		mark := core.NewMessage(s.handle, core.TypeSystem, session, action(func(other *Service) {
			other.reply(duty{source: s.handle, session: session}, "", 0)
		}), 0)
		if s.worker.Send(h, &mark) != nil {
			s.node.Core.Fail(h, s.handle, session, nil)
		}
	})
	return 0
}
