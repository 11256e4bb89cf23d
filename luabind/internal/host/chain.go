package host

import "luanet/luabind/internal/lua/vm"

// Forks and woken tasks run before the next message. So a function that forks itself, or two tasks that
// wake each other, hold a service for ever, though no task runs for long. Many tasks that each end are
// no such loop, however long they take in all. A chainWatch tells the two apart, once a message has run
// for the handler limit or been interrupted: the work that is at hand then may finish, but not renew itself.
type chainWatch struct {
	on bool
	// cut says that the running task is to be interrupted before it does anything.
	cut bool
	// Forks run in order, so they come in generations. forksLeft is the rest of the current one.
	generation uint8
	forksLeft  int32
	// wakesLeft is how many more tasks may resume before the next fork begins.
	wakesLeft int32
}

// freeGenerations are the forks that are queued when the watch begins, and their own forks.
const freeGenerations = 2

func (s *Service) watchChain() {
	if !s.polls.chain.on {
		s.polls.chain = chainWatch{on: true, wakesLeft: s.wakeAllowance()}
	}
}

// wakeAllowance lets each waiting task resume, and wake another that has run before.
func (s *Service) wakeAllowance() int32 {
	return int32(2 * (s.sessions.count + len(s.failed.items()) + 1))
}

// followChain is told of each task that is about to run while the watch is on.
func (s *Service) followChain(t *task) {
	c := &s.polls.chain
	if t.thread.Status() == vm.Fresh {
		if c.forksLeft--; c.forksLeft < 0 {
			c.generation, c.forksLeft = min(c.generation, freeGenerations)+1, int32(len(s.forks.items()))
		}
		c.cut, c.wakesLeft = c.generation > freeGenerations, s.wakeAllowance()
	} else if c.wakesLeft--; c.wakesLeft < 0 {
		c.cut, c.wakesLeft = true, s.wakeAllowance()
	} else {
		c.cut = false
	}
	if c.cut {
		s.rt.PollSoon()
	}
}
