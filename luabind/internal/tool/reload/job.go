package reload

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	lua "github.com/yuin/gopher-lua"

	"luanet/luabind/internal/host"
	"luanet/luabind/internal/lua/vm"
)

// passLimit is how long a service may take to get to a reload and evaluate its values.
const passLimit = 10 * time.Second

var errBusy = fmt.Errorf("it was busy for %s", passLimit)

// A job brings services to one build of a file.
type job struct {
	build *build
	// mu also keeps to one goroutine the compiler, which plans share.
	mu    sync.Mutex
	plans map[*version]*plan
}

func (j *job) planFrom(old *version) *plan {
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.plans[old] == nil {
		j.plans[old] = newPlan(old, j.build)
	}
	return j.plans[old]
}

// post makes a pass the next thing that a service does after the messages it has. done is called
// once any migrations have run as far as they can without waiting, and not at all if the service ends first.
func (j *job) post(s *host.Service, mode passMode, cancelled context.Context, done func(outcome)) {
	s.Post(func(s *host.Service) {
		if mode != commit && cancelled.Err() != nil {
			return
		}
		s.Fork(vm.Operator("reload", func(L *lua.LState) int {
			result := outcome{err: errors.New("it was interrupted")}
			defer s.Fork(vm.Operator("reload", func(*lua.LState) int {
				done(result)
				return 0
			}))
			result = j.runPass(L, mode)
			return 0
		}))
	})
}

// everywhere runs a pass in each service, and returns their outcomes in the same order.
func (j *job) everywhere(ctx context.Context, services []*host.Service, mode passMode) []outcome {
	ctx, cancel := context.WithTimeout(ctx, passLimit)
	defer cancel()
	type answer struct {
		index int
		outcome
	}
	answers := make(chan answer, 2*len(services))
	outcomes, answered := make([]outcome, len(services)), make([]bool, len(services))
	for i, s := range services {
		outcomes[i].err = errBusy
		defer s.Node().Core.Watch(s.Handle(), func() { answers <- answer{index: i} })()
		j.post(s, mode, ctx, func(result outcome) { answers <- answer{i, result} })
	}
	for left := len(services); left > 0; {
		select {
		case a := <-answers:
			if !answered[a.index] {
				outcomes[a.index], answered[a.index] = a.outcome, true
				left--
			}
		case <-ctx.Done():
			return outcomes
		}
	}
	return outcomes
}

func (j *job) report(services []*host.Service, outcomes []outcome, dry bool) Report {
	notes, took := map[note]int{}, 0
	for i, result := range outcomes {
		switch {
		case errors.Is(result.err, errBusy):
			notes[note{kind: failed, text: fmt.Sprintf("service %s is busy, and takes the change when it is free", services[i])}]++
		case result.err != nil:
			notes[note{kind: failed, text: fmt.Sprintf("service %s: %v", services[i], result.err)}]++
		case result.loaded:
			took++
			for _, n := range result.notes {
				notes[n]++
			}
		}
	}
	j.mu.Lock()
	defer j.mu.Unlock()
	for _, plan := range j.plans {
		for _, n := range plan.notes {
			notes[n]++
		}
	}
	return newReport(j.build.path, took, dry, notes)
}
