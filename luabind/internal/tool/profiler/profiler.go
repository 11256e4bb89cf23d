// Package profiler samples the Lua stacks of a node.
//
// Each service has a clock: the time that its handlers have run. Whenever the VM polls and that
// clock has passed another period, the stack is charged with it. So a service's total is exact,
// and within it lines get time by the instructions that they run and the long calls that they make.
// Time after a service's last poll is charged to the service alone.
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
}

// A clock is a service's time when it is next sampled.
type clock struct {
	profiler *profiler
	handle   core.Handle
	round    int
	due      time.Duration
}

// A place is a line of a Lua function, or a Go function.
type place struct {
	proto *lua.FunctionProto
	line  int
	name  string // of a Go function
}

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
		round := p.round
		p.unlisten = node.On.Sample.Add(func(s *host.Service, L *lua.LState) { p.sample(s, L, round) })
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
	c.profiler, c.handle, c.round, c.due = p, s.Handle(), round, now+period
	for _, r := range p.recordings {
		// Rounding at random gives many services that each run briefly their share.
		samples := (now - r.charged[c.handle] + rand.N(period)) / period
		if r.charged[c.handle] = now; samples > 0 {
			r.add(s.Name(), places, int64(samples))
		}
	}
}

// Close is called when the service ends.
func (c *clock) Close() error {
	c.profiler.mu.Lock()
	defer c.profiler.mu.Unlock()
	for _, r := range c.profiler.recordings {
		delete(r.charged, c.handle)
	}
	return nil
}

func placesOf(thread *vm.Thread) (places []place) {
	for ; thread != nil; thread = thread.Parent() {
		for frame := thread.Frame(0); frame != nil && len(places) < maxDepth; frame = frame.Caller() {
			if !frame.Fn.IsG {
				places = append(places, place{proto: frame.Fn.Proto, line: frame.Line()})
			} else if name := vm.FunctionName(frame.Fn); name != "" {
				places = append(places, place{name: name})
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
