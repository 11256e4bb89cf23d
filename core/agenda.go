package core

import (
	"cmp"
	"container/heap"
	"math/rand/v2"
)

const (
	// A shuffled service lags by up to 2^n steps, where n is below lagScales. Picking
	// evenly among the runnable would almost never let a long chain of calls overtake one message.
	lagScales = 8
	// One turn in stallOneIn lags stallFactor times longer.
	stallOneIn, stallFactor = 16, 16
	preemptOneIn            = 4
)

// An entry is a turn of a service, the rest of a handler that a worker was running,
// or with neither the timers that are due.
type entry struct {
	service      *Service
	worker       *Worker
	step, serial uint64
}

// An agenda orders what a simulation has to run. Shuffled, it delays each entry by a
// random number of steps. The real scheduler can do the same, since the system may
// stop a worker anywhere. Mailboxes keep their order, and nothing waits for ever.
type agenda struct {
	entries      []entry // a heap
	step, serial uint64
	random       *rand.Rand
	lags         map[Handle]uint64
}

func (a *agenda) shuffle(seed uint64) {
	a.random, a.lags = rand.New(rand.NewPCG(seed, seed)), map[Handle]uint64{}
}

func (a *agenda) shuffled() bool { return a.random != nil }

func (a *agenda) preempts() bool { return a.shuffled() && a.random.IntN(preemptOneIn) == 0 }

func (a *agenda) delay(s *Service) uint64 {
	if !a.shuffled() {
		return 0
	}
	var h Handle
	if s != nil {
		h = s.handle
	}
	lag := a.lags[h]
	if lag == 0 {
		lag = 2 << a.random.IntN(lagScales)
		a.lags[h] = lag
	}
	if a.random.IntN(stallOneIn) == 0 {
		lag *= stallFactor
	}
	return a.random.Uint64N(lag)
}

func (a *agenda) add(e entry) {
	a.serial++
	e.step, e.serial = a.step+1+a.delay(e.service), a.serial
	heap.Push(a, e)
}

func (a *agenda) take() entry {
	e := heap.Pop(a).(entry)
	a.step = e.step
	return e
}

func (a *agenda) Len() int      { return len(a.entries) }
func (a *agenda) Swap(i, j int) { a.entries[i], a.entries[j] = a.entries[j], a.entries[i] }
func (a *agenda) Push(e any)    { a.entries = append(a.entries, e.(entry)) }

func (a *agenda) Less(i, j int) bool {
	x, y := &a.entries[i], &a.entries[j]
	return cmp.Or(cmp.Compare(x.step, y.step), cmp.Compare(x.serial, y.serial)) < 0
}

func (a *agenda) Pop() any {
	last := len(a.entries) - 1
	e := a.entries[last]
	a.entries[last], a.entries = entry{}, a.entries[:last]
	return e
}
