package core

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var simulatedStart = time.Date(2030, 1, 2, 3, 4, 5, 0, time.UTC)

type simulated struct {
	*Node
	*Simulation
	t *testing.T
	// begun keeps the idle moments before the first message from counting as stuck.
	begun bool
	ended chan struct{}
}

func simulate(t *testing.T) *simulated {
	s := &simulated{t: t, ended: make(chan struct{}, 1)}
	s.Simulation = NewSimulation(simulatedStart, func() {
		if s.begun {
			s.begun = false
			s.ended <- struct{}{}
		}
	})
	s.Node = NewNode(Options{Simulation: s.Simulation})
	t.Cleanup(s.Close)
	return s
}

func (s *simulated) service(handler HandlerFunc) Handle {
	service, err := s.Spawn("simulated", handler)
	require.NoError(s.t, err)
	return service.Handle()
}

func (s *simulated) tell(w *Worker, to Handle, text string) {
	m := NewMessage(0, TypeText, 0, text, len(text))
	assert.NoError(s.t, w.Send(to, &m))
}

// runUntilStuck runs first as a handler, and waits until all that follows from it is over.
func (s *simulated) runUntilStuck(first func(w *Worker)) {
	starter := s.service(func(w *Worker, _ *Message) {
		s.begun = true
		first(w)
	})
	require.NoError(s.t, s.Send(starter, &Message{}))
	select {
	case <-s.ended:
	case <-time.After(time.Minute):
		require.FailNow(s.t, "the simulation never came to rest")
	}
}

func TestVirtualClockJumpsFromTimerToTimer(t *testing.T) {
	s := simulate(t)
	var ticks []int64
	sleeper := s.service(func(*Worker, *Message) { ticks = append(ticks, s.Now()) })
	s.runUntilStuck(func(*Worker) {
		s.After(360000, sleeper, 1)
		s.After(5, sleeper, 2)
		s.Cancel(s.After(720000, sleeper, 3))
	})
	assert.Equal(t, []int64{5, 360000}, ticks)
	assert.True(t, simulatedStart.Equal(s.StartTime()))
	assert.Equal(t, time.Hour, s.Time().Sub(simulatedStart))
}

func TestVirtualClockEndsBeforeItOverflows(t *testing.T) {
	s := simulate(t)
	var sleeper Handle
	sleeper = s.service(func(*Worker, *Message) { s.After(maxDelay, sleeper, 1) })
	s.runUntilStuck(func(w *Worker) { s.tell(w, sleeper, "") })
	assert.InDelta(t, lastReading, s.Uptime(), float64(maxDelay*Tick))
}

func TestHeldClockRunsInRealTime(t *testing.T) {
	s := simulate(t)
	var release func()
	var ticks []int64
	sleeper := s.service(func(*Worker, *Message) {
		ticks = append(ticks, s.Now())
		go release()
	})
	began := time.Now()
	s.runUntilStuck(func(*Worker) {
		release = s.HoldClock()
		s.After(3, sleeper, 1)
		s.After(360000, sleeper, 2)
	})
	require.Len(t, ticks, 2)
	assert.LessOrEqual(t, time.Duration(ticks[0])*Tick, time.Since(began))
	assert.GreaterOrEqual(t, ticks[1], int64(360000))
}

func TestSimulatedTimerFiresWhileAHandlerComputes(t *testing.T) {
	s := simulate(t)
	fired := false
	sleeper := s.service(func(*Worker, *Message) { fired = true })
	s.runUntilStuck(func(w *Worker) {
		for s.After(3, sleeper, 1); !fired; {
			w.Pause()
		}
	})
	assert.EqualValues(t, 3, s.Now())
}

func TestBlockedHandlerLetsTheSimulationGoOn(t *testing.T) {
	s := simulate(t)
	answer, got := make(chan string), ""
	helper := s.service(func(_ *Worker, m *Message) { answer <- m.Payload.(string) })
	s.runUntilStuck(func(w *Worker) {
		s.tell(w, helper, "done")
		w.Block(func() { got = <-answer })
	})
	assert.Equal(t, "done", got)
}

func TestWhenSettledComesAfterMessagesAndBeforeTimers(t *testing.T) {
	s := simulate(t)
	var events []any
	last := s.service(func(_ *Worker, m *Message) { events = append(events, m.Payload) })
	relay := s.service(func(w *Worker, _ *Message) { s.tell(w, last, "relayed") })
	s.runUntilStuck(func(w *Worker) {
		s.WhenSettled(func() { events = append(events, "settled") })
		s.After(1, last, 1)
		s.tell(w, relay, "")
	})
	assert.Equal(t, []any{"relayed", "settled", nil}, events)
}

// race returns the order in which one service hears from two that each send to it twice.
func race(t *testing.T, prepare func(*Simulation)) string {
	s := simulate(t)
	var heard strings.Builder
	sink := s.service(func(_ *Worker, m *Message) { heard.WriteString(m.Payload.(string)) })
	sender := func(first, second string) Handle {
		return s.service(func(w *Worker, _ *Message) {
			s.tell(w, sink, first)
			s.tell(w, sink, second)
		})
	}
	letters, digits := sender("a", "b"), sender("1", "2")
	s.runUntilStuck(func(w *Worker) {
		prepare(s.Simulation)
		s.tell(w, letters, "")
		s.tell(w, digits, "")
	})
	s.Close()
	return heard.String()
}

func TestShuffleFindsEveryLegalOrderAndNoOther(t *testing.T) {
	assert.Equal(t, "ab12", race(t, func(*Simulation) {}))
	found := map[string]bool{}
	for seed := range uint64(1000) {
		shuffle := func(s *Simulation) { s.Shuffle(seed) }
		order := race(t, shuffle)
		require.Equal(t, order, race(t, shuffle), fmt.Sprint("replay of seed ", seed))
		found[order] = true
	}
	assert.Equal(t, map[string]bool{"ab12": true, "a1b2": true, "a12b": true, "1ab2": true, "1a2b": true, "12ab": true}, found)
}
