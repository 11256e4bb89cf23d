package entity

import (
	"cmp"
	"time"

	lua "github.com/yuin/gopher-lua"

	"luanet/luabind/internal/host"
)

// One that could not save stays, and tries to leave again after a delay that doubles between these.
const firstStay, longestStay = 5 * second, 5 * 60 * second

// A life is one service that stands for an entity. It is that service's host.Porter.
type life struct {
	entity  *entity
	service *host.Service

	// These belong to the service.
	state *lua.LTable
	idle  int64 // ticks, or zero for never

	// The shard's lock guards the rest.
	stay  int64
	cause string
	// disowned, unless empty, is why the life may no longer save.
	disowned string
	// shut is set once its end is certain, hurried once that is overdue, and finished by its last save.
	shut, hurried, finished bool
}

var _ host.Porter = (*life)(nil)

// locked calls do under the shard's lock, unless the entity has been taken from this life.
func (l *life) locked(do func(e *entity)) {
	e := l.entity
	e.shard.mu.Lock()
	defer e.shard.mu.Unlock()
	if e.life == l {
		do(e)
	}
}

func (l *life) Started(s *host.Service) {
	l.locked(func(e *entity) {
		e.shard.kind.starts.Add(1)
		if e.failures, e.cause = 0, ""; l.disowned != "" {
			e.phase = leaving
			return
		}
		e.open()
		if l.watchIdle(); e.shard.moving() {
			s.WhenQuiet()
		}
	})
}

func (l *life) Ended(_ *host.Service, end host.Ending) {
	e := l.entity
	e.shard.mu.Lock()
	defer e.shard.mu.Unlock()
	e.shard.kind.running.Add(-1)
	if e.life != l {
		orphans := entity{shard: e.shard, id: e.id, held: end.Marked}
		orphans.failHeld(l.disowned, true)
		return
	}
	if end.Cause != "" {
		end.Cause = cmp.Or(l.cause, end.Cause)
	}
	e.ended(end)
}

// watchIdle is for the service, with the lock held.
func (l *life) watchIdle() {
	if e := l.entity; l.idle == 0 {
		e.clearAlarm()
	} else {
		e.setAlarm(l.idle - l.service.Silence())
	}
}

func (l *life) Quiet(s *host.Service) (settled bool) {
	var then func()
	settled = true
	l.locked(func(e *entity) {
		switch {
		case e.phase != running:
		case s.Queued() > 0:
			settled = false
		case e.shard.moving() || l.idle > 0 && s.Silence() >= l.idle && !s.Node().Stopping.Begun():
			l.beginLeaving()
			then = l.leave
		case s.Node().Stopping.Begun():
			then = func() { l.saveChanges(func(error) {}) } // the last save reports any trouble
		default:
			l.watchIdle()
		}
	})
	if then != nil {
		then()
	}
	return settled
}

// beginLeaving expects the lock to be held.
func (l *life) beginLeaving() {
	l.entity.phase = leaving
	l.entity.setAlarm(leaveLimit)
}

// leave is for the service. It saves before the stop hooks run, while it can still stay if that fails.
func (l *life) leave() {
	l.saveChanges(func(err error) {
		l.locked(func(e *entity) {
			switch {
			case l.shut || l.disowned != "":
			case err == nil:
				l.shut = true
				l.service.Depart()
			default:
				e.shard.kind.complain("entity %v stays, since it cannot save: %v", e.key(), err)
				l.stay, l.hurried = min(max(2*l.stay, firstStay), longestStay), false
				e.open()
				if e.setAlarm(l.stay); e.shard.moving() {
					e.shard.route.postpone()
				}
			}
		})
	})
}

// force makes a life leave that has not come to rest. It expects the lock to be held.
func (l *life) force() {
	l.beginLeaving()
	l.service.Post(func(s *host.Service) {
		s.GiveUpRequests("gave up the request, which was still in progress when the entity had to move")
		l.leave()
	})
}

// cutShort ends a life whose leaving is overdue: with a save if it can still run one. It expects the lock to be held.
func (l *life) cutShort() {
	e, node := l.entity, l.service.Node()
	switch {
	case !l.shut && e.writing != nil:
		e.setAlarm(leaveLimit) // the store's answer decides
	case l.hurried:
		node.Kill(l.service.Handle())
	default:
		l.hurried = true
		e.setAlarm(second)
		e.shard.kind.complain("entity %v is ended, since it has taken more than %d s to leave", e.key(), leaveLimit/second)
		l.service.Post(func(s *host.Service) {
			l.Farewell(s)
			node.Kill(s.Handle())
		})
	}
}

func (l *life) Shut(*host.Service) {
	l.locked(func(e *entity) {
		if !l.shut {
			e.shard.kind.endingSince.CompareAndSwap(nil, new(time.Now()))
			l.shut, e.phase = true, leaving
			e.clearAlarm()
		}
	})
}

func (l *life) Farewell(s *host.Service) {
	e := l.entity
	l.locked(func(*entity) { l.finished = true })
	l.saveChanges(func(err error) {
		if err == nil {
			return
		}
		e.shard.kind.complain("entity %v has lost the changes since its last save: %v", e.key(), err)
		if stopping := s.Node().Stopping; stopping.Begun() {
			stopping.Fail()
		}
	})
}
