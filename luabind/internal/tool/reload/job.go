package reload

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	lua "github.com/yuin/gopher-lua"

	"luanet/luabind/internal/host"
	"luanet/luabind/internal/host/code"
	"luanet/luabind/internal/lua/vm"
)

// passLimit is how long a service may take to get to a reload and evaluate its values, and then again to commit and migrate.
const passLimit = 10 * time.Second

var (
	errBusy        = fmt.Errorf("it was busy for %s", passLimit)
	errInterrupted = errors.New("it was interrupted")
)

// A job brings services to the new builds of some files, all together.
type job struct {
	reloader *Reloader
	// builds has each module before the files that require it, and rank the position of each, by key.
	builds []*build
	rank   map[string]int
	byKey  map[string]*build
	// mu also keeps to one goroutine the compiler, which plans share.
	mu    sync.Mutex
	plans map[*version]*plan
	heirs map[uint64]*function // by lineage
}

func (r *Reloader) newJob(files []*code.File) (*job, error) {
	j := &job{reloader: r, rank: map[string]int{}, byKey: map[string]*build{}, plans: map[*version]*plan{}, heirs: map[uint64]*function{}}
	var keys []string
	for _, file := range files {
		built, err := r.build(file)
		if err != nil {
			return nil, err
		}
		j.byKey[file.Key], keys = built, append(keys, file.Key)
	}
	for _, key := range r.withRequired(keys, j.byKey) {
		if built := j.byKey[key]; built != nil {
			j.rank[key], j.builds = len(j.builds), append(j.builds, built)
		}
	}
	return j, nil
}

func (j *job) planFrom(old *version) *plan {
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.plans[old] == nil {
		j.plans[old] = newPlan(old, j.byKey[old.key])
		for number, successor := range j.plans[old].successors {
			if successor != nil {
				successor.lineage = old.functions[number].lineage
				j.heirs[successor.lineage] = successor
			}
		}
	}
	return j.plans[old]
}

// post makes a pass the next thing that a service does after the messages it has. done is called
// once any migrations have finished, and not at all if the service ends first.
func (j *job) post(s *host.Service, mode passMode, cancelled context.Context, done func(outcome)) {
	s.Post(func(s *host.Service) {
		if mode != commit && cancelled.Err() != nil {
			return
		}
		s.Fork(vm.Operator("reload", func(L *lua.LState) int {
			result := outcome{err: errInterrupted}
			// A task of its own does not run in a service that is ending.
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
