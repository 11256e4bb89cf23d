package admin

import (
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"luanet/luabind/internal/host"
	"luanet/luabind/internal/lua/vm"
)

const (
	// maxNames bounds the labels of the metrics. Further names count as otherNames.
	maxNames   = 1000
	otherNames = "(other)"
)

// Figures describe one service, or all of one name. Messages, Busy and Errors only rise.
type Figures struct {
	Name     string  `json:"name"`
	Address  string  `json:"address,omitempty"`
	Count    int     `json:"count"`
	Messages uint64  `json:"messages"`
	Busy     float64 `json:"busy"` // seconds
	Errors   int64   `json:"errors"`
	Queued   int     `json:"queued"`
	Tasks    int64   `json:"tasks"`
	Memory   int64   `json:"memory"`
	// MemoryAge is how many seconds ago Memory was counted: of several, the mean by bytes.
	MemoryAge float64 `json:"memoryAge"`
	// Running is for how many seconds a message has been running: of several, the longest.
	Running float64 `json:"running"`
}

func figuresOf(s *host.Service) Figures {
	glance := s.Glance()
	return Figures{
		Name: s.Name(), Address: s.Handle().String(), Count: 1, Messages: glance.Messages, Busy: (glance.Busy + glance.Elapsed).Seconds(),
		Errors: glance.Faults, Queued: glance.Queued, Tasks: glance.Tasks, Memory: glance.Memory, MemoryAge: glance.MemoryAge.Seconds(),
		Running: glance.Elapsed.Truncate(time.Millisecond).Seconds(),
	}
}

// countersOf is the part of figuresOf that counts no memory.
func countersOf(s *host.Service) Figures {
	stats := s.Stats()
	return Figures{Messages: stats.Messages, Busy: (stats.Busy + stats.Elapsed).Seconds()}
}

func (f *Figures) addCounters(other Figures) {
	f.Messages, f.Busy, f.Errors = f.Messages+other.Messages, f.Busy+other.Busy, f.Errors+other.Errors
}

// A census sums up services by name, and keeps the counts of those that have ended.
type census struct {
	mu     sync.Mutex
	groups map[string]*group
}

type group struct {
	living  map[*host.Service]struct{}
	ended   Figures
	replies replyTimes
}

// groupOf expects mu to be held.
func (c *census) groupOf(name string) *group {
	if name = strings.ToValidUTF8(name, "\ufffd"); c.groups[name] == nil && len(c.groups) >= maxNames {
		name = otherNames
	}
	if c.groups == nil {
		c.groups = map[string]*group{}
	}
	if c.groups[name] == nil {
		c.groups[name] = &group{living: map[*host.Service]struct{}{}, ended: Figures{Name: name}}
	}
	return c.groups[name]
}

func (c *census) opened(s *host.Service) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.groupOf(s.Name()).living[s] = struct{}{}
}

func (c *census) closed(s *host.Service) {
	figures := figuresOf(s)
	c.mu.Lock()
	defer c.mu.Unlock()
	g := c.groupOf(s.Name())
	delete(g.living, s)
	g.ended.addCounters(figures)
}

func (c *census) repliesOf(name string) *replyTimes {
	c.mu.Lock()
	defer c.mu.Unlock()
	return &c.groupOf(name).replies
}

// ownReplies spares a service the lock after its first reply.
type ownReplies struct{ times *replyTimes }

func (c *census) replied(s *host.Service, took time.Duration, weight int) {
	own := vm.Local[ownReplies](s.Runtime())
	if own.times == nil {
		own.times = c.repliesOf(s.Name())
	}
	own.times.add(took, weight)
}

// members returns the living services of a group, and the counters of the others.
func (c *census) members(name string) (living []*host.Service, ended Figures) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.groups[name] == nil {
		return nil, ended
	}
	return slices.Collect(maps.Keys(c.groups[name].living)), c.groups[name].ended
}

// take returns the figures of each name, in order. A service that ends meanwhile is counted once.
func (c *census) take(read func(*host.Service) Figures) []Figures {
	c.mu.Lock()
	names := slices.Sorted(maps.Keys(c.groups))
	totals, members := make([]Figures, len(names)), make([][]*host.Service, len(names))
	for i, name := range names {
		totals[i], members[i] = c.groups[name].ended, slices.Collect(maps.Keys(c.groups[name].living))
	}
	c.mu.Unlock()
	for i := range totals {
		total := &totals[i]
		for _, s := range members[i] {
			one := read(s)
			total.addCounters(one)
			total.Count, total.Queued, total.Tasks = total.Count+1, total.Queued+one.Queued, total.Tasks+one.Tasks
			total.Memory, total.Running = total.Memory+one.Memory, max(total.Running, one.Running)
			total.MemoryAge += one.MemoryAge * float64(one.Memory)
		}
		total.MemoryAge = ratio(total.MemoryAge, float64(total.Memory))
	}
	return totals
}
