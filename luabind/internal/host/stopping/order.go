package stopping

import (
	"cmp"
	"container/heap"
	"slices"

	"luanet/core"
)

// An address can travel in any message, so the node cannot know all that a hook will call. It
// starts from the guess that a service uses older ones, and corrects that with what it does know.

const (
	// More namesakes than crowdSize are taken for peers, such as agents, which do not save into each other.
	crowdSize = 4
	// Among more namesakes than mostGuessed, a number in the arguments is too likely an id that only looks like an address.
	mostGuessed = 100
)

// Traits are what decides a service's place in the order.
type Traits struct {
	// Kind is the same for services that run the same code.
	Kind string
	// Uses are the unique services that it has looked up, and Mentions the addresses that its arguments may be.
	Uses, Mentions []core.Handle
	Launcher       core.Handle
	// UserKinds are those of the services that have looked it up, which may have gone.
	UserKinds []string
	// StopHooks and DrainHooks count those that have yet to finish.
	StopHooks, DrainHooks int
	// Serves is false if it handles no requests, so that no other service can be using it.
	Serves bool
	// OnDemand is true if it was launched after the start service had started, and Late if during the stop.
	Start, Unique, OnDemand, Late bool
	// ExitsEarly makes it exit right after its hooks, since another service waits for that.
	ExitsEarly bool
}

type member struct {
	Traits
	handle core.Handle
	living *core.Service

	// age counts from the oldest. Of the members whose users have all gone, the highest rank goes first.
	age, rank int
	users     []use
	used      []*member
	blockers  int // users that are not yet placed
	placed    bool
}

type use struct {
	by      *member
	guessed bool
}

func (m *member) due() bool { return m.StopHooks > 0 || m.ExitsEarly }

func (m *member) use(other *member, guessed bool) {
	if other != nil && other != m {
		other.users, m.used = append(other.users, use{m, guessed}), append(m.used, other)
		other.blockers++
	}
}

// arrange takes members oldest first, and returns them in the order in which they stop.
func arrange(members []*member) []*member {
	link(members)
	rank(members)
	var ready byRank
	for _, m := range members {
		if m.blockers == 0 {
			ready = append(ready, m)
		}
	}
	heap.Init(&ready)
	order := make([]*member, 0, len(members))
	for newest := len(members) - 1; len(order) < len(members); {
		if len(ready) == 0 {
			for members[newest].placed {
				newest--
			}
			ready = append(ready, cutCycle(members[newest]))
		}
		m := heap.Pop(&ready).(*member)
		m.placed, order = true, append(order, m)
		for _, other := range m.used {
			if other.blockers--; other.blockers == 0 && !other.placed {
				heap.Push(&ready, other)
			}
		}
	}
	return order
}

func link(members []*member) {
	byHandle, namesakes := make(map[core.Handle]*member, len(members)), map[string]int{}
	for age, m := range members {
		m.age, byHandle[m.handle] = age, m
		namesakes[m.Kind]++
	}
	for _, m := range members {
		// A child cannot be using a launcher that handles no requests. The start service stays last all the same.
		if parent := byHandle[m.Launcher]; parent != nil && parent.due() && !parent.Serves && !parent.Start {
			parent.use(m, false)
		}
		if !m.due() && !m.Serves {
			continue // it will neither save nor pass a save on
		}
		for _, h := range m.Uses {
			m.use(byHandle[h], false)
		}
		for _, h := range m.Mentions {
			if other := byHandle[h]; other != nil && other.age < m.age && other.Serves && namesakes[m.Kind] <= mostGuessed {
				m.use(other, true)
			}
		}
	}
}

// rank makes room for the unique services that hooks have yet to look up. Ranks are three times
// an age, so that a service can go just before or just after another.
func rank(members []*member) {
	floor, firstUnique := 3*len(members), -1
	// below is the rank that follows every service of a kind that others may be using.
	below, onDemand := map[string]int{}, map[string]int{}
	for _, m := range slices.Backward(members) {
		if m.Unique || !m.Serves {
			continue
		}
		below[m.Kind] = 3*m.age - 1
		// A crowd that came on demand is of agents, which may use any unique service.
		if m.OnDemand && m.StopHooks > 0 {
			if onDemand[m.Kind]++; onDemand[m.Kind] > crowdSize {
				floor = below[m.Kind]
			}
		}
	}
	for _, m := range slices.Backward(members) {
		m.rank = 3 * m.age
		if !m.Unique {
			// Nobody can be using this one, so it is safe to have it go before the unique ones.
			if !m.Serves && m.due() {
				m.rank = max(m.rank, firstUnique+1)
			}
			continue
		}
		// A unique service waits for the namesakes of its users, and for the unique ones that are newer.
		floor = min(floor, m.rank)
		for _, kind := range m.UserKinds {
			if last, living := below[kind]; living {
				floor = min(floor, last)
			}
		}
		if m.Late {
			floor = -1
		}
		if m.rank = floor; m.due() {
			firstUnique = max(firstUnique, floor)
		}
	}
}

// cutCycle follows the users of a blocked member into a cycle, and returns the member of it
// to place first: one whose user there is only a guess, or else the newest.
func cutCycle(m *member) *member {
	var path []use
	seen := map[*member]int{}
	for step := (use{by: m}); ; {
		path = append(path, step)
		if first, again := seen[step.by]; again {
			path = path[first:]
			break
		}
		seen[step.by] = len(path) - 1
		users := step.by.users
		step = users[slices.IndexFunc(users, func(u use) bool { return !u.by.placed })]
	}
	if i := slices.IndexFunc(path[1:], func(u use) bool { return u.guessed }); i >= 0 {
		return path[i].by
	}
	return slices.MaxFunc(path, func(a, b use) int { return cmp.Compare(a.by.age, b.by.age) }).by
}

type byRank []*member

func (h byRank) Len() int      { return len(h) }
func (h byRank) Swap(i, j int) { h[i], h[j] = h[j], h[i] }
func (h *byRank) Push(m any)   { *h = append(*h, m.(*member)) }

func (h byRank) Less(i, j int) bool {
	return cmp.Or(cmp.Compare(h[i].rank, h[j].rank), cmp.Compare(h[i].age, h[j].age)) > 0
}

func (h *byRank) Pop() any {
	last := (*h)[len(*h)-1]
	*h = (*h)[:len(*h)-1]
	return last
}

// nextWave returns the members whose hooks run next, side by side, and those that must settle first.
func nextWave(order []*member) (wave, before []*member) {
	wave = pickWave(order)
	for _, m := range order {
		if len(wave) > 0 && m == wave[len(wave)-1] {
			break
		} else if !m.due() {
			before = append(before, m)
		}
	}
	return wave, before
}

// pickWave chooses among the peers at the head of the order. Any other service goes alone.
func pickWave(order []*member) []*member {
	namesakes := map[string]int{}
	for _, m := range order {
		if !m.Unique {
			namesakes[m.Kind]++
		}
	}
	var unused []*member
	var crowds [][]*member
	crowdOf, held := map[string]int{}, map[*member]bool{}
	for _, m := range order {
		waits := slices.ContainsFunc(m.users, func(u use) bool { return held[u.by] })
		if held[m] = waits || m.due(); waits || !m.due() {
			continue
		}
		if !m.Serves && !m.Start {
			unused = append(unused, m)
		} else if namesakes[m.Kind] > crowdSize && !m.Unique {
			if _, known := crowdOf[m.Kind]; !known {
				crowdOf[m.Kind], crowds = len(crowds), append(crowds, nil)
			}
			crowds[crowdOf[m.Kind]] = append(crowds[crowdOf[m.Kind]], m)
		} else if unused == nil && crowds == nil {
			return []*member{m}
		} else {
			break
		}
	}
	if unused != nil || crowds == nil {
		return unused
	}
	// Of crowds that were launched in turns, the larger one is likelier the user: agents before their rooms.
	wave, oldest := crowds[0], crowds[0][len(crowds[0])-1]
	for _, crowd := range crowds[1:] {
		if crowd[0].age > oldest.age && len(crowd) > len(wave) {
			wave = crowd
		}
	}
	return wave
}
