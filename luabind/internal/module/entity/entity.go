package entity

import (
	"fmt"
	"slices"
	"time"

	"luanet/core"
	"luanet/luabind/internal/host"
	"luanet/luabind/internal/module/entity/store"
)

// These are ticks.
const (
	second      = int64(time.Second / core.Tick)
	defaultIdle = 5 * 60 * second
	startLimit  = 60 * second
	// leaveLimit bounds the saves and the stop hooks of one that leaves.
	leaveLimit = 30 * second
	// The delay after a start that has failed doubles from the first to the longest.
	firstDelay, longestDelay = second / 10, 10 * second
	// Failed starts are forgotten after this long without a message.
	grudge = 60 * second
)

// mostTries is the failed starts after which sends are dropped: about 13 s.
const mostTries = 8

type phase uint8

const (
	resting  phase = iota // no life; the next message starts one
	starting              // messages are held
	running               // messages go into the mailbox
	leaving               // messages are held for the next life
	delayed               // a start has failed; calls fail, and sends are held
)

// An entity is one kind and id, for as long as the node has anything of it.
// The shard's lock guards it, and its methods expect that unless they say otherwise.
type entity struct {
	shard *shard
	id    string
	phase phase
	// handle is that of life's service, kept here to spare each message two cache misses.
	handle core.Handle
	life   *life
	held   []core.Message
	// failures counts the starts that have failed in a row, and cause tells of the last.
	failures int
	cause    string
	// The one alarm means something else in each phase. See answered.
	alarm        *core.Timer
	alarmSession int32
	saving
}

func (e *entity) key() store.Key { return e.shard.key(e.id) }

func (e *entity) clearAlarm() {
	if k := e.shard.kind; e.alarmSession != 0 {
		k.node.Core.Cancel(e.alarm)
		k.keeper.forget(e.alarmSession)
		e.alarm, e.alarmSession = nil, 0
	}
}

func (e *entity) setAlarm(ticks int64) {
	e.clearAlarm()
	k := e.shard.kind
	e.alarmSession = k.keeper.expect(e)
	e.alarm = k.node.Core.After(ticks, k.keeper.handle, e.alarmSession)
}

// answered takes the lock. It is the alarm.
func (e *entity) answered(m *core.Message) {
	e.shard.mu.Lock()
	defer e.shard.mu.Unlock()
	if m.Session != e.alarmSession {
		return
	}
	e.clearAlarm()
	switch e.phase {
	case starting:
		e.life.cause = fmt.Sprintf("its start has taken more than %d s", startLimit/second)
		e.shard.kind.node.Kill(e.handle)
	case running:
		e.life.service.WhenQuiet()
	case leaving:
		e.life.cutShort()
	case delayed:
		e.proceed()
	case resting:
		e.failures = 0
		e.proceed()
	}
}

func (e *entity) hold(m *core.Message) error {
	k := e.shard.kind
	if e.phase == delayed && m.IsRequest() {
		k.keeper.fail(m, e.key().String(), e.cause)
		return nil
	}
	if limit := k.settings.MailboxLimit; limit > 0 && len(e.held) >= limit {
		return core.ErrMailboxFull
	}
	if e.held = append(e.held, *m); e.phase == resting {
		e.proceed()
	}
	return nil
}

// proceed is for an entity that has no life. It starts one if messages wait, and else lets go as soon as it can.
func (e *entity) proceed() {
	sh := e.shard
	if e.phase = resting; len(e.held) > 0 && e.start() {
		return
	}
	if e.failures > 0 && !sh.moving() {
		e.setAlarm(grudge)
	} else if e.writing == nil && sh.entities[e.id] == e {
		e.clearAlarm()
		if delete(sh.entities, e.id); len(sh.entities) == 0 && sh.moving() {
			sh.route.review()
		}
	}
}

func (e *entity) start() bool {
	k, l, err := e.shard.kind, &life{entity: e, idle: defaultIdle}, errStopping
	if k.mayStart() {
		l.service, err = k.node.LaunchWard(k.name, []string{e.id}, 0, l)
	}
	if err != nil {
		e.failHeld("cannot start: "+err.Error(), true)
		return false
	}
	k.running.Add(1)
	e.phase, e.life, e.handle = starting, l, l.service.Handle()
	e.setAlarm(startLimit)
	return true
}

// open lets messages in, beginning with those that are held.
func (e *entity) open() {
	k, held := e.shard.kind, e.held
	e.phase, e.held = running, nil
	for i := range held {
		if err := k.node.Core.Send(e.handle, &held[i]); err == core.ErrNoService {
			e.phase, e.held = leaving, held[i:]
			return
		} else if err != nil {
			e.held = held[i : i+1]
			e.failHeld("cannot be reached: "+err.Error(), true)
		}
	}
}

// failHeld fails the calls that are held, and may drop the sends.
func (e *entity) failHeld(reason string, sendsToo bool) {
	k := e.shard.kind
	e.held = slices.DeleteFunc(e.held, func(m core.Message) bool {
		k.keeper.fail(&m, e.key().String(), reason)
		return m.IsRequest()
	})
	if sendsToo && len(e.held) > 0 {
		k.complain("dropped %d sends to entity %v, which %s", len(e.held), e.key(), reason)
		e.held = nil
	}
}

func (e *entity) ended(end host.Ending) {
	e.clearAlarm()
	if e.life, e.held = nil, append(end.Marked, e.held...); end.Cause == "" {
		e.proceed()
		return
	}
	e.shard.kind.failedStarts.Add(1)
	e.failures, e.cause = e.failures+1, "cannot start: "+end.Cause
	e.failHeld(e.cause, e.failures >= mostTries)
	if e.failures == 1 && len(e.held) == 0 {
		e.proceed() // one failure may be chance, so the next caller gets a try of its own
		return
	}
	e.phase = delayed
	e.setAlarm(min(firstDelay<<min(e.failures-1, 16), longestDelay))
}

// abandon ends the entity without a save. A write that is in flight goes on.
func (e *entity) abandon(reason string) {
	e.failHeld(reason, true)
	if l := e.life; l != nil {
		l.disowned = reason
		e.shard.kind.node.Kill(l.service.Handle())
	}
	e.life, e.failures = nil, 0
	e.clearAlarm()
	e.proceed()
}
