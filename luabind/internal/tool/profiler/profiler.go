// Package profiler samples the Lua stacks of a node.
//
// Each service has a clock: the time that its handlers have run. Whenever the VM polls and that
// clock has passed another period, a stack is charged with it. So a service's total is exact.
// No poll comes during a Go function or a concatenation, so a watcher glimpses the running services
// each period, and where it has seen one in such a place, that stack is charged and not the poll's.
// Time after a service's last sample is charged to the service alone.
package profiler

import (
	"encoding/binary"
	"math/rand/v2"
	"slices"
	"sync"
	"time"

	lua "github.com/yuin/gopher-lua"

	"luanet/core"
	"luanet/luabind/internal/host"
	"luanet/luabind/internal/lua/vm"
)

const (
	period = time.Millisecond
	// maxDepth keeps the innermost calls of a deep stack.
	maxDepth = 128
	// maxStacks bounds a profile's memory. Further stacks are charged to their service alone.
	maxStacks = 100_000
)

// A profiler feeds the recordings that are under way on one node.
type profiler struct {
	node       *host.Node
	mu         sync.Mutex
	recordings []*Recording
	unlisten   func()
	// round tells the clocks of an earlier recording from those of this one.
	round int
	// seen is where the watcher has glimpsed a service since its last sample.
	seen map[core.Handle][]place
	// long is where it last saw one stay for several periods.
	long map[core.Handle][]place
}

// A clock is a service's time when it is next sampled.
type clock struct {
	round int
	due   time.Duration
}

type place = vm.Site

type stack struct {
	service string
	places  []int // innermost first
	samples int64
}

// A Recording gathers samples until it is stopped.
type Recording struct {
	profiler *profiler
	began    time.Time
	took     time.Duration
	places   []place
	numbers  map[place]int
	stacks   map[string]*stack
	// charged is each service's clock as far as the recording accounts for it.
	charged map[core.Handle]time.Duration
}

var profilers = host.Part[profiler]{New: func(node *host.Node) *profiler { return &profiler{node: node} }}

// Start begins a recording. Several may run at once.
func Start(node *host.Node) *Recording {
	p := profilers.Of(node)
	r := &Recording{profiler: p, began: time.Now(), numbers: map[place]int{}, stacks: map[string]*stack{}}
	r.charged = map[core.Handle]time.Duration{}
	for _, s := range node.LuaServices() {
		r.charged[s.Handle()] = clockOf(s)
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.recordings = append(p.recordings, r); len(p.recordings) == 1 {
		p.round++
		round, stopped := p.round, make(chan struct{})
		removeClose := node.On.Close.Add(p.forget)
		removeSample := node.On.Sample.Add(func(s *host.Service, L *lua.LState) { p.sample(s, L, round) })
		p.seen, p.long = map[core.Handle][]place{}, map[core.Handle][]place{}
		p.unlisten = func() { removeClose(); removeSample(); close(stopped) }
		go p.watch(stopped)
	}
	return r
}

// Stop ends a recording, which can then be read.
func (r *Recording) Stop() {
	p := r.profiler
	p.mu.Lock()
	defer p.mu.Unlock()
	r.took = time.Since(r.began)
	unsampled := map[string]time.Duration{}
	for _, s := range p.node.LuaServices() {
		unsampled[s.Name()] += clockOf(s) - r.charged[s.Handle()]
	}
	for name, rest := range unsampled {
		if rest >= period {
			r.add(name, nil, int64(rest/period))
		}
	}
	if p.recordings = slices.DeleteFunc(p.recordings, func(other *Recording) bool { return other == r }); len(p.recordings) == 0 {
		p.unlisten()
	}
}

func clockOf(s *host.Service) time.Duration {
	stats := s.Stats()
	return stats.Busy + stats.Elapsed
}

func (p *profiler) sample(s *host.Service, L *lua.LState, round int) {
	now, c := clockOf(s), vm.Local[clock](s.Runtime())
	if c.round == round && now < c.due {
		return
	}
	places := placesOf(vm.RuntimeOf(L).Current())
	p.mu.Lock()
	defer p.mu.Unlock()
	if seen := p.seen[s.Handle()]; seen != nil {
		places = seen
		delete(p.seen, s.Handle())
	} else if long := p.long[s.Handle()]; long != nil && now > c.due+period {
		// The watcher had no core during this gap between polls, which most likely has the cause of the last.
		places = long
	}
	c.round, c.due = round, now+period
	p.charge(s, places, now, 0)
}

// charge gives places the service's time up to now, if that is more than least. It expects mu to be held.
func (p *profiler) charge(s *host.Service, places []place, now, least time.Duration) (charged bool) {
	for _, r := range p.recordings {
		if owed := now - r.charged[s.Handle()]; owed > least {
			r.charged[s.Handle()], charged = now, true
			// Rounding at random gives many services that each run briefly their share.
			if samples := (owed + rand.N(period)) / period; samples > 0 {
				r.add(s.Name(), places, int64(samples))
			}
		}
	}
	return charged
}

func (p *profiler) watch(stopped <-chan struct{}) {
	ticker := time.NewTicker(period)
	defer ticker.Stop()
	for {
		select {
		case <-stopped:
			return
		case <-ticker.C:
		}
		for _, s := range p.node.RunningServices() {
			if places := s.Runtime().Glimpse(maxDepth); places != nil && s.Stats().Running {
				p.mu.Lock()
				// A long call is charged as it goes, since its handler may never poll again.
				if p.seen[s.Handle()] = places; p.charge(s, places, clockOf(s), 2*period) {
					p.long[s.Handle()] = places
				}
				p.mu.Unlock()
			}
		}
	}
}

func (p *profiler) forget(s *host.Service) {
	p.mu.Lock()
	defer p.mu.Unlock()
	delete(p.seen, s.Handle())
	delete(p.long, s.Handle())
	for _, r := range p.recordings {
		delete(r.charged, s.Handle())
	}
}

func placesOf(thread *vm.Thread) (places []place) {
	for ; thread != nil; thread = thread.Parent() {
		for frame := thread.Frame(0); frame != nil && len(places) < maxDepth; frame = frame.Caller() {
			if !frame.Fn.IsG {
				places = append(places, place{Proto: frame.Fn.Proto, Line: frame.Line()})
			} else if name := vm.FunctionName(frame.Fn); name != "" {
				places = append(places, place{Name: name})
			}
		}
	}
	return places
}

func (r *Recording) add(service string, places []place, samples int64) {
	key, numbers := append([]byte(service), 0), make([]int, len(places))
	for i, at := range places {
		number, known := r.numbers[at]
		if !known && len(r.stacks) < maxStacks {
			number = len(r.places)
			r.places, r.numbers[at] = append(r.places, at), number
		} else if !known {
			r.add(service, nil, samples)
			return
		}
		numbers[i], key = number, binary.AppendUvarint(key, uint64(number))
	}
	found := r.stacks[string(key)]
	if found == nil && len(r.stacks) >= maxStacks && places != nil {
		r.add(service, nil, samples)
		return
	} else if found == nil {
		found = &stack{service: service, places: numbers}
		r.stacks[string(key)] = found
	}
	found.samples += samples
}
